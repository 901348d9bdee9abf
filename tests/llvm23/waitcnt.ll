; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -amdgpu-expert-scheduling-mode < %s

; Two copies are in flight on each trip, and only the older one is waited for.
define amdgpu_kernel void @pipeline(ptr addrspace(1) %in, ptr addrspace(3) %tile, i32 %trips) {
entry:
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %in, ptr addrspace(3) %tile, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %trip
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, ptr addrspace(3) %tile, i32 4, i32 0)
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, ptr addrspace(3) %tile, i32 8, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  %next = add i32 %trip, 1
  %again = icmp ult i32 %next, %trips
  br i1 %again, label %loop, label %exit
exit:
  call void @llvm.amdgcn.s.wait.asynccnt(i16 1)
  call void @llvm.amdgcn.wait.asyncmark(i16 0)
  ret void
}

; One mark covers a tensor copy and a plain one, and a store from LDS follows it.
define amdgpu_kernel void @both_counters(ptr addrspace(1) %in, ptr addrspace(3) %tile, <4 x i32> %a, <8 x i32> %b) {
  call void @llvm.amdgcn.tensor.load.to.lds(<4 x i32> %a, <8 x i32> %b, <4 x i32> zeroinitializer, <4 x i32> zeroinitializer, <8 x i32> zeroinitializer, i32 0)
  call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %in, ptr addrspace(3) %tile, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.global.store.async.from.lds.b32(ptr addrspace(1) %in, ptr addrspace(3) %tile, i32 16, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 0)
  ret void
}

define void @run_of_atomics(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %x) {
  store i32 %x, ptr addrspace(1) %a
  %first = atomicrmw add ptr addrspace(1) %a, i32 %x syncscope("agent") monotonic
  %second = atomicrmw add ptr addrspace(1) %b, i32 %x syncscope("agent") monotonic
  ret void
}

define void @bare() naked {
  call void asm sideeffect "s_nop 0", ""()
  unreachable
}
