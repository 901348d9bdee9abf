; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 -global-isel < %s
; EXPECT: error wrong-value in f on gfx900
;
; With GlobalISel, a direct load to LDS is scheduled before a store to the address that it reads.

define amdgpu_ps void @f(ptr addrspace(1) %cell) {
  store i32 0, ptr addrspace(1) %cell
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %cell, ptr addrspace(3) null, i32 4, i32 0, i32 0)
  ret void
}
