; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 -stop-after=si-memory-legalizer < %s | FileCheck %s --check-prefix=GFX12
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1250 -stop-after=si-memory-legalizer < %s | FileCheck %s --check-prefix=GFX1250
; Waits that the hardware needs whatever the ordering: before a store that names the system scope
; itself, and before a buffer atomic, whose memory operand has no ordering.
; EXPECT: nothing
; COUNTS: memory-model 2 match

; GFX12: S_WAIT_KMCNT_soft 0
; GFX12-NEXT: S_WAIT_STORECNT_soft 0
; GFX12-NEXT: BUFFER_STORE_DWORD
; GFX1250: S_WAIT_XCNT_soft 0
; GFX1250-NEXT: BUFFER_ATOMIC_SWAP
define amdgpu_cs void @publish(ptr addrspace(8) inreg %buffer, i32 %value) {
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %value, ptr addrspace(8) %buffer, i32 0, i32 0, i32 24)
  %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.swap.i32(i32 %value, ptr addrspace(8) %buffer, i32 %value, i32 0, i32 0)
  ret void
}
