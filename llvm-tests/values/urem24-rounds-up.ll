; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: warning doubtful-value in k on gfx1100
;
; The float reciprocal of a 24-bit divisor can round up, and the quotient is only ever corrected upwards. This
; input assumes a correctly rounded v_rcp_iflag_f32.
; Input (one work-item): %a = 0xfffffe, %b = 0xffffff
; Right: lane 0 stores 0xfffffe
; Wrong: lane 0 stores 0xffffff (LLVM 19, 22)

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 0
  %a = load i32, ptr addrspace(1) %a.at
  %b.at = getelementptr [4 x i64], ptr addrspace(1) %in, i32 %lane, i32 1
  %b = load i32, ptr addrspace(1) %b.at
  %n = and i32 %a, 16777215
  %den = and i32 %b, 16777215
  %r = urem i32 %n, %den
  %r.at = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %r.at
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
