; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; Another kernel writes @mail and then frees @lock. The acquire does not empty the scalar cache, so the
; scalar load can give an older value. Nobody else writes what a `noalias` parameter points to.
; EXPECT: error missing-cache-control in locked on gfx900 from scalar-load-after-acquire
; COUNTS: caches 1 passed

@lock = protected addrspace(1) global i32 0
@mail = protected addrspace(1) global i32 0

define amdgpu_kernel void @locked(ptr addrspace(1) %out) {
entry:
  br label %spin
spin:
  %old = atomicrmw xchg ptr addrspace(1) @lock, i32 1 syncscope("agent") acquire
  %is_free = icmp eq i32 %old, 0
  br i1 %is_free, label %read, label %spin
read:
  %letter = load i32, ptr addrspace(1) @mail
  store i32 %letter, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @own_data(ptr addrspace(1) noalias %in, ptr addrspace(1) %out) {
  %old = atomicrmw xchg ptr addrspace(1) @lock, i32 1 syncscope("agent") acquire
  %factor = load i32, ptr addrspace(1) %in
  %product = mul i32 %old, %factor
  store i32 %product, ptr addrspace(1) %out
  ret void
}
