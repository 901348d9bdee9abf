; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; LLVM turns these into buffer intrinsics, which have no scope, so neither gets sc1. The update can be
; lost, and the poll can see a stale value for ever. Through a global pointer both have the bit.
; EXPECT: error missing-cache-control in count on gfx942 from fat-pointer-scope
; EXPECT: error missing-cache-control in poll on gfx942 from fat-pointer-scope
; COUNTS: caches 2 passed

define void @count(ptr addrspace(8) inreg %buffer) {
  %at = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
  %old = atomicrmw add ptr addrspace(7) %at, i32 1 monotonic
  ret void
}

define void @poll(ptr addrspace(8) inreg %buffer, i1 inreg %waits) {
entry:
  %at = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
  br i1 %waits, label %loop, label %done
loop:
  %flag = load atomic i32, ptr addrspace(7) %at syncscope("agent") monotonic, align 4
  %is_up = icmp ne i32 %flag, 0
  br i1 %is_up, label %done, label %loop
done:
  ret void
}

; Nobody can tell that this load is gone.
define void @unused(ptr addrspace(8) inreg %buffer) {
  %at = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
  %flag = load atomic i32, ptr addrspace(7) %at syncscope("agent") monotonic, align 4
  ret void
}

define i32 @peek_globally(ptr addrspace(1) %at) {
  %flag = load atomic i32, ptr addrspace(1) %at syncscope("agent") monotonic, align 4
  ret i32 %flag
}
