/* Stands for the BSPlib program that the manual of 0.1.0 builds with bspcc. */
#include <bsp.h>
#include <stdio.h>

int main(void) {
  int own, left = 0;
  bsp_begin(bsp_nprocs());
  own = bsp_pid();
  bsp_push_reg(&left, sizeof left);
  bsp_sync();
  bsp_put((own + 1) % bsp_nprocs(), &own, &left, 0, sizeof own);
  bsp_sync();
  if (own == 0) printf("%d is left of 0\n", left);
  bsp_end();
  return 0;
}
