; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -global-isel < %s
; EXPECT: error wrong-value in f on gfx1201
;
; GlobalISel extends the sign of a uniform field of over 32 bits with s_bfe_i64, and gives it only the lower
; word. The code is right only if the upper word happens to lie in the next register.

define i64 @f(ptr addrspace(1) inreg %p) {
  %x = load <2 x i64>, ptr addrspace(1) %p
  %s = shl <2 x i64> %x, splat (i64 8)
  %r = ashr <2 x i64> %s, splat (i64 8)
  %e = call i64 @llvm.vector.reduce.xor(<2 x i64> %r)
  ret i64 %e
}
