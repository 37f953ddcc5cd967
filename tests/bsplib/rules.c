/* Checks the BSPlib rule that its argument names, in either dialect, and prints "holds". */
#include <bsp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) \
  if (!(condition)) bsp_abort("line %d: %s", __LINE__, #condition)
#define WORD ((bsp_size_t)sizeof(int))
#define NONE ((bsp_size_t)(-1))

static int self, p, next, previous;

/* The standard leaves this name to programs. */
static void bsp_broadcast(int* value) {
  int target;
  bsp_push_reg(value, WORD);
  bsp_sync();
  for (target = 0; self == 0 && target < p; ++target) bsp_put(target, value, value, 0, WORD);
  bsp_pop_reg(value);
  bsp_sync();
}

static void enquiry(void) {
  const double start = bsp_time();
  int value = self + 7;
  bsp_broadcast(&value);
  EXPECT(value == 7);
  EXPECT(start >= 0 && start < 1 && bsp_time() > start);
}

static void sizes_differ(void) {
  int* area = calloc(self + 1, sizeof(int));
  bsp_push_reg(area, (self + 1) * WORD);
  bsp_sync();
  bsp_put(next, &p, area, next * WORD, WORD);
  EXPECT(area[self] == 0);
  bsp_sync();
  EXPECT(area[self] == p);
  bsp_pop_reg(area);
  free(area);
}

static void newer_hides_older(void) {
  int older = 0, newer = 0, one = 1, two = 2;
  bsp_push_reg(&older, WORD);
  bsp_sync();
  bsp_push_reg(self == 0 ? &older : &newer, WORD);
  if (self == 0) bsp_put(p - 1, &p, &older, 0, WORD);
  bsp_sync();
  EXPECT(self != p - 1 || (older == p && newer == 0));
  bsp_pop_reg(self == 0 ? &older : &newer);
  if (self == 0) bsp_put(p - 1, &one, &older, 0, WORD);
  bsp_sync();
  if (self == 0) bsp_put(p - 1, &two, &older, 0, WORD);
  bsp_sync();
  EXPECT(self != p - 1 || (older == 2 && newer == (p > 1)));
}

static void pops_need_not_nest(void) {
  int first = 0, second = 0;
  bsp_push_reg(&first, WORD);
  bsp_push_reg(&second, WORD);
  bsp_sync();
  bsp_pop_reg(&first);
  bsp_sync();
  bsp_put(next, &self, &second, 0, WORD);
  bsp_sync();
  EXPECT(second == previous);
}

static void null_and_empty(void) {
  int first = 0, second = 0;
  bsp_push_reg(self == 1 ? NULL : &first, WORD);
  bsp_push_reg(self == 1 ? NULL : &second, self == 0 ? 0 : WORD);
  bsp_push_reg(NULL, 0);
  bsp_sync();
  bsp_pop_reg(self == 1 ? NULL : &first);
  bsp_pop_reg(NULL);
  bsp_sync();
  if (self == 0 && p > 2) bsp_put(2, &p, &second, 0, WORD);
  bsp_pop_reg(self == 1 ? NULL : &second);
  bsp_sync();
  EXPECT(second == (self == 2 ? p : 0));
}

static void push_again_at_once(void) {
  int area[2] = {0, 0};
  int* freed = malloc(sizeof(int));
  bsp_push_reg(area, WORD);
  bsp_push_reg(freed, WORD);
  bsp_sync();
  bsp_pop_reg(freed);
  free(freed);
  bsp_pop_reg(area);
  bsp_push_reg(area, 2 * WORD);
  bsp_sync();
  bsp_put(next, &p, area, WORD, WORD);
  bsp_sync();
  EXPECT(area[1] == p);
}

static void order(void) {
  int area[40], values[40], fetched = 0, i;
  for (i = 0; i < 40; ++i) area[i] = -self;
  bsp_push_reg(area, 40 * WORD);
  bsp_push_reg(area + 1, 2 * WORD);
  bsp_sync();
  for (i = 0; i < 40; ++i) values[i] = self + 1;
  bsp_put(0, &p, area + 1, 0, WORD);
  bsp_put(0, values, area, 0, 40 * WORD);
  values[0] = 50 + self;
  bsp_put(0, &p, area, 2 * WORD, WORD);
  bsp_put(0, values, area + 1, WORD, WORD);
  bsp_put(0, values, area, 3 * WORD, WORD);
  values[0] = -1;
  bsp_get(0, area, 0, &fetched, WORD);
  bsp_get(next, area, 0, area + 39, WORD);
  bsp_sync();
  EXPECT(fetched == 0);
  EXPECT(area[39] == (self == 0 ? p : -next));
  EXPECT(self != 0 || (area[1] == p && area[2] == 49 + p && area[3] == 49 + p));
}

static void many_and_long(void) {
  enum { count = 200000 };
  int *area = calloc(count, sizeof(int)), *values = calloc(count, sizeof(int)), i;
  bsp_push_reg(area, count * WORD);
  bsp_sync();
  for (i = 0; i < count; ++i) bsp_put(i % 2 == 0 ? next : self, &i, area, i * WORD, WORD);
  bsp_sync();
  bsp_hpget(next, area, 0, values, count * WORD);
  bsp_sync();
  for (i = 0; i < count; ++i) EXPECT(values[i] == i);
  values[count - 1] = self;
  bsp_hpput(next, values, area, 0, count * WORD);
  bsp_sync();
  EXPECT(area[count - 1] == previous);
  bsp_put(next, values, area, 0, count * WORD);
  bsp_pop_reg(area);
  free(area);
  free(values);
}

static void zero_bytes(void) {
  int unregistered = 3;
  bsp_put(next, NULL, &unregistered, 99, 0);
  bsp_hpget(next, NULL, 0, &unregistered, 0);
  bsp_sync();
  EXPECT(unregistered == 3);
}

static void expect_queue(int messages, int bytes) {
  bsp_nprocs_t count;
  bsp_size_t size;
  bsp_qsize(&count, &size);
  EXPECT((int)count == messages && (int)size == bytes);
}

static void messages(void) {
  char text[8] = "-------";
  bsp_size_t status;
  bsp_send(next, NULL, NULL, 0);
  bsp_send(next, NULL, "abcde", 5);
  bsp_send(next, NULL, "unread", 6);
  expect_queue(0, 0);
  bsp_sync();
  expect_queue(3, 11);
  bsp_get_tag(&status, NULL);
  EXPECT(status == 0);
  bsp_move(NULL, 0);
  bsp_get_tag(&status, NULL);
  EXPECT(status == 5);
  expect_queue(2, 11);
  bsp_move(text, 3);
  EXPECT(strcmp(text, "abc----") == 0);
  expect_queue(1, 6);
  bsp_sync();
  bsp_get_tag(&status, NULL);
  EXPECT(status == NONE);
}

static void tags(void) {
  int tag = -1, source;
  bsp_size_t size = WORD, status;
  bsp_set_tagsize(&size);
  EXPECT(size == 0);
  bsp_send(next, &self, "x", 1);
  bsp_sync();
  bsp_get_tag(&status, &tag);
  EXPECT(status == 1 && tag == -1);
  bsp_set_tagsize(&size);
  EXPECT(size == WORD);
  bsp_send(0, &self, NULL, 0);
  bsp_sync();
  for (source = 0; self == 0 && source < p; ++source) {
    bsp_get_tag(&status, &tag);
    EXPECT(status == 0 && tag == source);
    bsp_move(NULL, 0);
  }
}

static void pointers(void) {
  const char* digits = "12345";
  void *tag[3], *payload[3];
  bsp_size_t size = 3;
  int i;
  bsp_set_tagsize(&size);
  bsp_sync();
  for (i = 0; i < 3; ++i) bsp_send(next, "ab", digits + i, 6 - i);
  bsp_sync();
  for (i = 0; i < 3; ++i) EXPECT((int)bsp_hpmove(&tag[i], &payload[i]) == 6 - i);
  EXPECT(bsp_hpmove(&tag[0], &payload[0]) == NONE);
  bsp_send(next, "cd", "later", 6);
  for (i = 0; i < 3; ++i) {
    EXPECT((size_t)tag[i] % 16 == 0 && (size_t)payload[i] % 16 == 0);
    EXPECT(strcmp(tag[i], "ab") == 0 && strcmp(payload[i], digits + i) == 0);
  }
}

static const struct {
  const char* name;
  void (*check)(void);
} rules[] = {{"enquiry", enquiry},
             {"sizes-differ", sizes_differ},
             {"newer-hides-older", newer_hides_older},
             {"pops-need-not-nest", pops_need_not_nest},
             {"null-and-empty", null_and_empty},
             {"push-again-at-once", push_again_at_once},
             {"order", order},
             {"many-and-long", many_and_long},
             {"zero-bytes", zero_bytes},
             {"messages", messages},
             {"tags", tags},
             {"pointers", pointers}};

int main(int argc, char** argv) {
  size_t rule = 0;
  bsp_begin(bsp_nprocs());
  self = (int)bsp_pid();
  p = (int)bsp_nprocs();
  next = (self + 1) % p;
  previous = (self + p - 1) % p;
  while (rule < sizeof rules / sizeof *rules && strcmp(rules[rule].name, argv[argc - 1]) != 0)
    ++rule;
  EXPECT(rule < sizeof rules / sizeof *rules);
  rules[rule].check();
  bsp_end();
  puts("holds");
  return 0;
}
