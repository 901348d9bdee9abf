; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: error wrong-value in k on gfx942
;
; An array of <3 x float> behind a buffer fat pointer is read with a stride of 12 bytes, not 16.
; Input (one work-item): %in holds the words 0, 0x10, 0x20, 0x28, 0x30, 0x38
; Right: lane 0 stores 0x30
; Wrong: lane 0 stores 0x28 (LLVM 22)

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %rsrc = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %in, i16 0, i64 4096, i32 159744)
  %fat = addrspacecast ptr addrspace(8) %rsrc to ptr addrspace(7)
  %rows = load [2 x <3 x float>], ptr addrspace(7) %fat
  %row = extractvalue [2 x <3 x float>] %rows, 1
  %f = extractelement <3 x float> %row, i32 0
  %r = bitcast float %f to i32
  %r.at = getelementptr i64, ptr addrspace(1) %out, i32 %lane
  store i32 %r, ptr addrspace(1) %r.at
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
