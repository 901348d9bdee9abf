stores_have_their_own_counter:
  global_load_b32 v0, v[8:9], off
  global_store_b32 v[8:9], v1, off
  s_waitcnt vmcnt(1)                          ; note needless-wait
  v_mov_b32 v1, v0                            ; error missing-wait vmcnt(0)
  s_endpgm

halves:
  ds_load_u16_d16 v0, v8
  ds_load_u16_d16_hi v0, v8
  global_load_d16_hi_b16 v1, v[8:9], off
  global_store_b16 v[8:9], v1, off
  ds_load_u16_d16 v1, v8                      ; error missing-wait vmcnt(0)
  s_endpgm

wave32_compares_write_one_register:
  s_load_b32 s1, s[8:9], 0
  s_load_b32 vcc_hi, s[8:9], 0
  v_cmp_eq_u32 s0, 0, v0
  v_cmp_eq_u32 0, v0
  s_endpgm

both_halves_of_a_dual_instruction:
  global_load_b32 v3, v[8:9], off
  v_dual_mov_b32 v0, 0 :: v_dual_mov_b32 v3, 0   ; error missing-wait vmcnt(0)
  s_endpgm

interpolation_carries_its_wait:
  lds_param_load v0, attr0.x
  lds_param_load v1, attr0.y
  v_interp_p10_f32 v2, v0, v8, v0 wait_exp:1
  v_interp_p10_f32 v3, v1, v8, v1 wait_exp:7  ; error missing-wait expcnt(0)
  s_endpgm

a_sample_may_be_of_either_class:
  image_sample v0, v[8:9], s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_2D
  image_sample v0, v[8:9], s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_2D   ; error missing-wait vmcnt(0)
  s_endpgm

a_callee_may_have_spilled:
  s_swappc_b64 s[30:31], s[4:5]
  s_nop 0
  s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)        ; error missing-wait vscnt(0)
  s_endpgm
