; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; A release store starts an L2 write-back, which counts on vmcnt even when no other access is in flight.
; Right: s_waitcnt vmcnt(0) between buffer_wbl2 and the store of the flag.
; EXPECT: error missing-wait in publish on gfx942 from wbl2-release
define amdgpu_kernel void @publish(ptr addrspace(1) %data, ptr addrspace(1) %src, ptr addrspace(1) %flag) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %d = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %s = getelementptr i32, ptr addrspace(1) %src, i32 %id
  store i32 5, ptr addrspace(1) %d
  %t = load i32, ptr addrspace(1) %s
  %ticket = add i32 %t, 9
  store atomic i32 %ticket, ptr addrspace(1) %flag release, align 4
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
