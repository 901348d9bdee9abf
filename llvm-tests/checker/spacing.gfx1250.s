; Each comment that starts with `error` or `warning` declares a finding on its line.

scalar_transcendental:
  v_s_exp_f32 s0, s1
  v_mov_b32 v0, s0                                            ; error missing-wait-state v_nop
  s_endpgm

beside_a_wmma:
  v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]
  s_nop 15
  v_nop
  v_mov_b32 v8, 0                                             ; error missing-wait-state v_nop (3 times)
  s_endpgm

barrier_state_is_no_load:
  s_get_barrier_state s3, 0
  s_load_b32 s4, s[4:5], 0x0
  s_wait_kmcnt 0
  s_endpgm
