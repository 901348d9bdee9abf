; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; Each function has one wait that only the source's orderings explain. tests/checker.rs takes it away.
; EXPECT: nothing

define amdgpu_kernel void @release_fence(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  store i32 1, ptr addrspace(1) %data
  fence syncscope("agent") release
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") monotonic, align 4
  ret void
}

define amdgpu_kernel void @fence_alone_in_its_block(ptr addrspace(1) %data, ptr addrspace(1) %flag, i32 %wanted) {
  store i32 1, ptr addrspace(1) %data
  %is_wanted = icmp eq i32 %wanted, 0
  br i1 %is_wanted, label %fenced, label %join
fenced:
  fence syncscope("agent") release
  br label %join
join:
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") monotonic, align 4
  ret void
}

define amdgpu_kernel void @release_store(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  store i32 1, ptr addrspace(1) %data
  store atomic i32 1, ptr addrspace(1) %flag syncscope("workgroup") release, align 4
  ret void
}

define amdgpu_kernel void @acquire_without_result(ptr addrspace(1) %flag) {
  %old = atomicrmw xchg ptr addrspace(1) %flag, i32 1 syncscope("agent") acquire
  ret void
}

define amdgpu_kernel void @volatile_store(ptr addrspace(1) %first, ptr addrspace(1) %second) {
  store volatile i32 1, ptr addrspace(1) %first
  store i32 2, ptr addrspace(1) %second
  ret void
}

; The message comes before the fence, which therefore does not order it.
define amdgpu_kernel void @message_then_fence(ptr addrspace(3) %data, ptr addrspace(3) %flag) {
  store i32 1, ptr addrspace(3) %data
  call void @llvm.amdgcn.s.sendmsg(i32 1, i32 0)
  fence syncscope("workgroup") release
  store atomic i32 1, ptr addrspace(3) %flag syncscope("workgroup") monotonic, align 4
  ret void
}

; These two need none.
define amdgpu_kernel void @wavefront_fence(ptr addrspace(1) %data, ptr addrspace(1) %flag) {
  store i32 1, ptr addrspace(1) %data
  fence syncscope("wavefront") release
  store atomic i32 1, ptr addrspace(1) %flag syncscope("agent") monotonic, align 4
  ret void
}

define amdgpu_kernel void @lds_only_fence(ptr addrspace(1) %data, ptr addrspace(3) %flag) {
  store i32 1, ptr addrspace(1) %data
  fence syncscope("workgroup") release, !mmra !0
  store atomic i32 1, ptr addrspace(3) %flag syncscope("workgroup") monotonic, align 4
  ret void
}

!0 = !{!"amdgpu-synchronize-as", !"local"}
