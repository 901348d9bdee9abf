; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx942 < %s | FileCheck %s
; SelectionDAG finds constants that generic MIR still has inside other arithmetic.
; EXPECT: nothing
; COUNTS: buffer 2 equivalent
; COUNTS: buffer 1 match

; CHECK-LABEL: {{^}}known_bits:
; CHECK: buffer_load_dword {{.*}} offset:12
define amdgpu_ps float @known_bits(ptr addrspace(8) inreg %buffer, i32 %index) {
  %start = shl i32 %index, 4
  %offset = or i32 %start, 12
  %value = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret float %value
}

; Random arguments would break the promise of `zeroext`, on which this fold rests.
; CHECK-LABEL: {{^}}promised_bits:
; CHECK: buffer_load_dword {{.*}} offset:256
define float @promised_bits(ptr addrspace(8) inreg %buffer, i8 zeroext %low) {
  %wide = zext i8 %low to i32
  %offset = or i32 %wide, 256
  %value = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret float %value
}

; The offset comes through a PHI, and takes the value of the first trip.
define amdgpu_cs void @in_a_loop(ptr addrspace(8) inreg %buffer, i32 %first, i32 inreg %count) {
entry:
  br label %loop
loop:
  %row = phi i32 [ %first, %entry ], [ %next, %loop ]
  %start = shl i32 %row, 4
  %offset = or i32 %start, 4
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %row, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %next = add i32 %row, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}
