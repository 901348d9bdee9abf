; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 < %s
; EXPECT: error wrong-value in f on gfx950
;
; umax(a, x) - umin(a, x) becomes a signed `abs` of x once a turns out to be 0.

define <2 x i32> @f(ptr addrspace(4) %table, <2 x i32> %bits) {
  %count = call <2 x i32> @llvm.cttz.v2i32(<2 x i32> %bits, i1 false)
  %zero = ashr <2 x i32> %count, <i32 21, i32 9>
  %x = load <2 x i32>, ptr addrspace(4) %table
  %high = call <2 x i32> @llvm.umax.v2i32(<2 x i32> %zero, <2 x i32> %x)
  %low = call <2 x i32> @llvm.umin.v2i32(<2 x i32> %zero, <2 x i32> %x)
  %r = sub <2 x i32> %high, %low
  ret <2 x i32> %r
}
