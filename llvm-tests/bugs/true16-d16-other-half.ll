; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 -mattr=+real-true16 < %s
; A pending 16-bit load can disturb the whole VGPR, including the half it does not name.
; Right: s_waitcnt vmcnt(0) before the VALU instruction that writes the other half.
; EXPECT: nothing
define amdgpu_ps <2 x half> @pack(ptr addrspace(1) %src, half %a, half %b) {
  %lo = load half, ptr addrspace(1) %src
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %hi = fmul half %a, %b
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %p = insertelement <2 x half> poison, half %lo, i32 0
  %q = insertelement <2 x half> %p, half %hi, i32 1
  ret <2 x half> %q
}
declare void @llvm.amdgcn.sched.barrier(i32)
