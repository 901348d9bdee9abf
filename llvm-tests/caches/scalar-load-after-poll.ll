; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; Another kernel writes @mail and then releases @flag. LLVM 22 reads @mail with a vector load. From 23
; on it takes a scalar load, whose cache the fence does not empty.
; EXPECT: nothing
; COUNTS: caches 1 passed

@flag = protected addrspace(1) global i32 0
@mail = protected addrspace(1) global i32 0

define amdgpu_kernel void @consume(ptr addrspace(1) %out) {
entry:
  br label %poll
poll:
  %flag = load atomic i32, ptr addrspace(1) @flag syncscope("agent") monotonic, align 4
  %is_up = icmp ne i32 %flag, 0
  br i1 %is_up, label %read, label %poll
read:
  fence syncscope("agent") acquire
  %letter = load i32, ptr addrspace(1) @mail
  store i32 %letter, ptr addrspace(1) %out
  ret void
}
