; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s
; EXPECT: error broken-convention in f on gfx900
;
; A call in whole-wave mode passes its argument in all lanes of v0, whose inactive lanes the caller has not saved.

define amdgpu_gfx i32 @double(i32 %x) noinline {
  %r = add i32 %x, %x
  ret i32 %r
}

define amdgpu_gfx void @f(ptr addrspace(1) inreg %out, i32 inreg %x) {
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
  %twice = call amdgpu_gfx i32 @double(i32 %all)
  %sum = add i32 %twice, %all
  %r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum)
  store i32 %r, ptr addrspace(1) %out
  ret void
}
