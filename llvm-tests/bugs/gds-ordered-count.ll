; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s
; ds_ordered_count may not be issued with another GDS access in flight, and must finish before the wave ends.
; Right: s_waitcnt lgkmcnt(0) both before and after it, then s_nop ahead of s_endpgm.
; EXPECT: nothing
define amdgpu_cs void @ticket(ptr addrspace(2) inreg %ctr, ptr addrspace(2) %other, i32 %n) {
  %a = atomicrmw add ptr addrspace(2) %other, i32 %n monotonic
  %t = call i32 @llvm.amdgcn.ds.ordered.add(ptr addrspace(2) %ctr, i32 %n, i32 0, i32 0, i1 false, i32 0, i1 true, i1 true)
  ret void
}
declare i32 @llvm.amdgcn.ds.ordered.add(ptr addrspace(2), i32, i32, i32, i1, i32, i1, i1)
