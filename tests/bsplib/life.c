/* Reads the number of processes from standard input, and makes the mistake that its argument names.
 */
#include <bsp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int wanted = 0;
static const char* mistake = "";

static int is(const char* name) {
  return strcmp(mistake, name) == 0;
}

static void make_mistake(int* area, int* other) {
  bsp_size_t size = 4;
  int unregistered = 0;
  /* A put that follows one like it takes a shorter path, which has to find the same mistakes. */
  if (is("pid") || is("bounds") || is("offset") || is("null")) bsp_put(0, area, area, 0, 4);
  if (is("pid")) bsp_put(7, area, area, 0, 4);
  if (is("offset")) bsp_put(0, area, area, -4, 4);
  if (is("null")) bsp_hpput(0, NULL, area, 0, 4);
  if (is("size")) bsp_get(0, area, 0, other, -4);
  if (is("unregistered")) bsp_hpput(0, area, &unregistered, 0, 4);
  if (is("bounds")) bsp_put(0, area, area, 2, 4);
  if (is("pop")) bsp_pop_reg(&unregistered);
  if (is("tagsize")) bsp_set_tagsize(&size);
  if (is("pushes") || is("early")) bsp_push_reg(&unregistered, 4);
  if (is("early")) bsp_put(0, area, &unregistered, 0, 4);
  if (is("move")) bsp_move(area, 4);
  if (is("abort")) bsp_abort("%d is %s\n", 13, "unlucky");
  if (is("exit")) exit(0);
  if (is("end")) bsp_end();
}

static void pass_null(int* area) {
  bsp_size_t size = 0;
  void* tag = NULL;
  if (is("null-tagsize")) bsp_set_tagsize(NULL);
  if (is("null-status")) bsp_get_tag(NULL, area);
  if (is("null-count")) bsp_qsize(NULL, &size);
  if (is("null-hpmove")) bsp_hpmove(&tag, NULL);
  if (is("null-move")) bsp_move(NULL, 4);
  if (is("null-send")) bsp_send(0, NULL, NULL, 4);
  if (is("null-put")) bsp_put(0, area, NULL, 0, 4);
  if (is("null-get")) bsp_get(0, area, 0, NULL, 4);
  if (is("null-hpget")) bsp_hpget(0, NULL, 0, area, 4);
  if (is("null-pop")) bsp_pop_reg(NULL);
  if (is("null-abort")) bsp_abort(NULL);
}

static void spmd(void) {
  int area = 0, other = 0;
  bsp_begin(wanted);
  printf("process %d of %d\n", bsp_pid(), bsp_nprocs());
  bsp_push_reg(&area, 4);
  bsp_push_reg(&other, 4);
  bsp_sync();
  if (bsp_pid() == 1) make_mistake(&area, &other);
  if (bsp_pid() == 1) pass_null(&area);
  if (is("pops")) bsp_pop_reg(bsp_pid() == 1 ? &area : &other);
  if (is("popped")) bsp_pop_reg(&area);
  bsp_put(0, &wanted, &other, 0, 4);
  bsp_sync();
  if (is("popped")) bsp_get(0, &area, 0, &other, 4);
  bsp_end();
}

int main(int argc, char** argv) {
  char line[16] = "0";
  if (argc > 1) mistake = argv[1];
  if (is("late-init") && bsp_nprocs() > 0 && getchar() == EOF) return 0;
  bsp_init(is("null-init") ? NULL : spmd, argc, argv);
  printf("%d available\n", bsp_nprocs());
  if (is("before")) bsp_sync();
  if (is("leave")) exit(argv[2][0] - '0');
  if (fgets(line, sizeof line, stdin) != NULL) wanted = (int)strtol(line, NULL, 10);
  spmd();
  puts("after the end");
  if (is("after")) bsp_pid();
  return 0;
}
