// The loop that scripts/bench runs in the machine interpreter and on the host.

// It has a multiplication, shifts, a rotation, a choice, and work that the host can overlap.
__attribute__((noinline)) unsigned f(unsigned x, unsigned y, unsigned rounds) {
  unsigned sum = 0;
  for (unsigned round = 0; round < rounds; round++) {
    x = (x ^ x >> 15) * 0x2c1b3c6d + round;
    y = (y << 7 | y >> 25) + (x & 0xff00ff);
    sum += x < y ? x >> 3 : y;
  }
  return sum ^ x;
}

#ifndef __AMDGCN__
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
  unsigned sum = 0;
  for (unsigned lane = 0; count == 2 && lane < 64; lane++)
    sum += f(lane, 1, atoi(arguments[1]));
  printf("%u\n", sum);
}
#endif
