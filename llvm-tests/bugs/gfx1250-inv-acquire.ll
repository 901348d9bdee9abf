; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; On gfx1250 a device-scope invalidate has to finish before later loads are issued.
; Right: s_wait_loadcnt 0 between global_inv and the load of the payload.
; EXPECT: error missing-wait in consume on gfx1250 from gfx1250-inv-acquire
define amdgpu_kernel void @consume(ptr addrspace(1) %flag, ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %f = load atomic i32, ptr addrspace(1) %flag syncscope("agent") acquire, align 4
  %p = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %p
  %s = add i32 %x, %f
  store i32 %s, ptr addrspace(1) %p
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
