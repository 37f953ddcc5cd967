/* Each process of a ring tells the next one its number. */
#include <bsp.h>

int main(void) {
  bsp_begin(bsp_nprocs());
  int mine = bsp_pid();
  int previous = -1;
  bsp_push_reg(&previous, sizeof previous);
  bsp_sync();
  bsp_put((mine + 1) % bsp_nprocs(), &mine, &previous, 0, sizeof mine);
  bsp_sync();
  if (mine == 0) printf("process 0 follows process %d\n", previous);
  bsp_end();
  return 0;
}
