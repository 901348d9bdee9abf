; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -mattr=+precise-memory < %s
; Inline assembly that clobbers memory counts as an access, so it too loses the wait after it.
; EXPECT: warning missing-wait in after_assembly on gfx1250 from expert-precise-memory
define amdgpu_kernel void @after_assembly(ptr addrspace(1) %a) #0 {
entry:
  br label %loop
loop:
  %0 = call i32 asm sideeffect "v_mov_b32 $0, 7", "={v6},~{memory}"()
  store i32 0, ptr addrspace(1) %a, align 16
  br label %loop
}
attributes #0 = { "amdgpu-expert-scheduling-mode"="true" }
