; Each comment that starts with `error` or `warning` declares a finding on its line. The second
; consumer of a function, where there is one, is just far enough.

transcendental:
  v_exp_f32 v0, v1
  s_nop 15
  s_delay_alu instid0(TRANS32_DEP_1)
  v_add_f32 v2, v0, v0                                        ; error missing-wait-state s_waitcnt_depctr depctr_va_vdst(0)
  v_exp_f32 v3, v1
  s_waitcnt_depctr 0xfff
  v_add_f32 v2, v3, v3
  s_endpgm

other_half:
  v_rcp_f16 v1.l, v1.l
  v_rcp_f16 v1.h, v1.h                                        ; warning missing-wait-state s_waitcnt_depctr depctr_va_vdst(0)
  s_endpgm

permutation:
  v_cmpx_eq_u32 v0, v1
  v_permlane64_b32 v2, v3                                     ; error missing-wait-state v_mov_b32 v3, v3
  s_endpgm

cache_control_drains_the_valu:
  v_exp_f32 v0, v1
  buffer_gl0_inv
  v_add_f32 v2, v0, v0
  s_endpgm

masks_show_wave64:
  v_cndmask_b32 v0, v1, v2, s[4:5]
  s_mov_b64 s[4:5], 0
  s_mov_b32 s6, s4                                            ; error missing-wait-state s_waitcnt_depctr depctr_sa_sdst(0)
  s_endpgm

masks_show_wave32:
  v_cndmask_b32 v0, v1, v2, s4
  s_mov_b32 s4, 0
  s_mov_b32 s6, s4
  s_endpgm

carry_chain_writes_its_own_mask:
  v_add_co_u32 v0, s[4:5], v0, v1
  v_add_co_ci_u32 v2, s[4:5], v2, v3, s[4:5]
  v_mov_b32 v4, s4
  s_endpgm

results_on_both_sides_of_exec:
  v_mov_b32 v0, 1
  s_mov_b64 exec, -1
  v_mov_b32 v1, 2
  v_add_f32 v2, v0, v1                                        ; error missing-wait-state s_waitcnt_depctr depctr_va_vdst(0)
  s_endpgm

second_result_is_replaced_further_on:
  v_mov_b32 v0, 1
  s_mov_b64 exec, -1
  v_mov_b32 v3, 0
  v_mov_b32 v4, 0
  v_mov_b32 v1, 2
  v_mov_b32 v1, 3
  v_add_f32 v2, v0, v1
  s_endpgm

both_results_in_one_operand:
  v_mov_b32 v0, 1
  s_mov_b64 exec, -1
  v_mov_b32 v1, 2
  v_cvt_f32_f64 v2, v[0:1]                                    ; warning missing-wait-state s_waitcnt_depctr depctr_va_vdst(0)
  s_endpgm
