; Each comment that starts with `error` or `warning` declares a finding on its line. The second
; consumer of a function, where there is one, is just far enough.

sgpr_of_an_access:
  v_readfirstlane_b32 s4, v1
  s_nop 1
  global_store_dword v2, v3, s[4:5]                           ; error missing-wait-state s_nop 2
  v_readfirstlane_b32 s4, v1
  s_nop 4
  global_store_dword v2, v3, s[4:5]
  s_endpgm

round_a_loop:
.Lagain:
  v_mov_b32_dpp v3, v1 row_shr:1                              ; error missing-wait-state s_nop 0
  s_nop 1
  v_add_f32 v1, v1, v3
  s_cbranch_scc1 .Lagain
  s_endpgm

unnamed_operands:
  v_cmp_eq_u32 vcc, v0, v1
  v_div_fmas_f32 v0, v1, v2, v3                               ; error missing-wait-state s_nop 3
  s_mov_b32 m0, s0
  s_sendmsg 1                                                 ; error missing-wait-state s_nop 0
  s_endpgm

hardware_registers:
  s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s0
  s_getreg_b32 s1, hwreg(HW_REG_STATUS)
  s_getreg_b32 s1, hwreg(HW_REG_MODE, 4, 2)                   ; error missing-wait-state s_nop 0
  s_endpgm

replayed_run:
  s_load_dword s0, s[4:5], 0
  s_load_dword s4, s[6:7], 0                                  ; error missing-wait-state s_nop 0
  s_endpgm

rewritten_by_salu:
  v_readfirstlane_b32 s4, v1
  s_mov_b32 s4, 0
  v_readlane_b32 s5, v1, s4                                   ; warning missing-wait-state s_nop 2
  s_endpgm

replayed_store:
  global_store_dword v[0:1], v2, off
  global_load_dword v4, v[0:1], off
  global_load_dword v2, v[0:1], off offset:4                  ; warning missing-wait-state s_nop 0
  s_endpgm

scalar_cache_control_ends_a_run:
  global_load_dword v1, v1, s[0:1]
  s_dcache_wb
  s_waitcnt vmcnt(0) lgkmcnt(0)
  s_endpgm
