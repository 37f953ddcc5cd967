#include <bsp.h>
#include <stdio.h>

int main(void) {
  int own, other = 0;
  bsp_begin(2);
  own = (int)bsp_pid() + 1;
  bsp_push_reg(&other, sizeof other);
  bsp_sync();
  bsp_put(1 - bsp_pid(), &own, &other, 0, sizeof own);
  bsp_sync();
  if (bsp_pid() == 0) printf("sum %d on %d processes\n", own + other, (int)bsp_nprocs());
  bsp_end();
  return 0;
}
