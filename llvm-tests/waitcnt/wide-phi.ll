; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel=0 < %s
; LLVM splits this PHI only if -global-isel is not given at all, so these are two different jobs.
; EXPECT: nothing
; COUNTS: waitcnt 2 match

define amdgpu_kernel void @fill(ptr addrspace(1) %out, i32 %trips) {
entry:
  br label %trip
trip:
  %n = phi i32 [ 0, %entry ], [ %next, %trip ]
  %old = phi <5 x i16> [ zeroinitializer, %entry ], [ %new, %trip ]
  %third = extractelement <5 x i16> %old, i32 2
  %value = load volatile i16, ptr addrspace(1) %out
  %sum = add i16 %third, %value
  %half = insertelement <5 x i16> %old, i16 %sum, i32 1
  %new = insertelement <5 x i16> %half, i16 %value, i32 2
  %next = add i32 %n, 1
  %more = icmp ult i32 %next, %trips
  br i1 %more, label %trip, label %done
done:
  store <5 x i16> %new, ptr addrspace(1) %out
  ret void
}
