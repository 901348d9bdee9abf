; Each comment that starts with `error` or `warning` declares a finding on its line. The second
; consumer of a function, where there is one, is just far enough.

results_of_mfma:
  v_mfma_f32_32x32x16_f16 v[0:15], v[16:19], v[20:23], 0
  s_nop 10
  v_add_f32 v30, v0, v0                                       ; error missing-wait-state s_nop 0
  v_mfma_f32_16x16x32_f16 v[0:3], v[16:19], v[20:23], 0
  s_nop 7
  v_add_f32 v30, v0, v0
  s_endpgm

longer_than_one_nop:
  v_mfma_f32_32x32x4_2b_f16 v[0:31], v[32:33], v[34:35], 0
  ds_write_b32 v40, v31                                       ; error missing-wait-state s_nop 15; s_nop 3
  s_endpgm

accumulators:
  v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], 0
  v_mfma_f32_16x16x16_f16 v[0:3], v[8:9], v[10:11], v[0:3]
  v_mfma_f32_16x16x16_f16 v[12:15], v[8:9], v[10:11], v[2:5]  ; error missing-wait-state s_nop 5
  v_mov_b32 v5, 0                                             ; error missing-wait-state s_nop 2
  s_endpgm

forwarding:
  v_exp_f32 v0, v1
  v_add_f32 v2, v0, v0                                        ; error missing-wait-state s_nop 0
  v_permlane16_swap_b32 v3, v2                                ; error missing-wait-state s_nop 1
  v_add_co_u32 v4, vcc, v5, v6
  v_addc_co_u32 v7, vcc, 0, v8, vcc                           ; warning missing-wait-state s_nop 1
  s_endpgm

mask_and_operand:
  v_cmp_eq_u32 s[4:5], v0, v1
  v_cndmask_b32 v2, v0, v1, s[4:5]                            ; warning missing-wait-state s_nop 1
  v_cmp_eq_u32 s[6:7], v0, v1
  v_mov_b32 v3, s6                                            ; error missing-wait-state s_nop 1
  s_endpgm
