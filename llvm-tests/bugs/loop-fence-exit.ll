; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx942 < %s
; The shortest way from the LDS store to the flag's store leaves the loop at once, and meets no fence.
; The hazard is on the way round the loop, past the fence whose wait LLVM erased.
; EXPECT: error missing-wait in publish on gfx942 from loop-fence-wait
; COUNTS: waitcnt 1 match

define amdgpu_cs void @publish(ptr addrspace(3) %cell, ptr addrspace(1) %flag, i32 inreg %trips, i32 inreg %writes) {
entry:
  br label %loop
loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %latch ]
  fence syncscope("workgroup") release
  %is_due = icmp eq i32 %trip, %writes
  br i1 %is_due, label %write, label %latch
write:
  store i32 %trip, ptr addrspace(3) %cell
  br label %latch
latch:
  %next = add i32 %trip, 1
  %goes_on = icmp ult i32 %next, %trips
  br i1 %goes_on, label %loop, label %exit
exit:
  store atomic i32 1, ptr addrspace(1) %flag syncscope("workgroup") monotonic, align 4
  ret void
}
