; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx950 < %s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx950 -global-isel < %s

define amdgpu_cs void @direct(ptr addrspace(8) inreg %buffer, ptr addrspace(3) inreg %tile, i32 %offset) {
  call void @llvm.amdgcn.raw.ptr.buffer.load.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %tile, i32 16, i32 %offset, i32 0, i32 8, i32 0)
  ret void
}

define amdgpu_cs void @asynchronous(ptr addrspace(8) inreg %buffer, ptr addrspace(3) inreg %tile, i32 %offset) {
  call void @llvm.amdgcn.raw.ptr.buffer.load.async.lds(ptr addrspace(8) %buffer, ptr addrspace(3) %tile, i32 4, i32 %offset, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 0)
  ret void
}
