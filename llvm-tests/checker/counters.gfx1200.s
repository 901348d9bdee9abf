each_kind_has_its_counter:
  image_sample v0, [v8, v9], s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_2D
  image_bvh_intersect_ray v[4:7], [v8, v9, v[10:12], v[13:15], v[16:18]], s[0:3]
  s_sendmsg_rtn_b32 s20, sendmsg(MSG_RTN_GET_DOORBELL)
  global_atomic_add_u32 v1, v[8:9], v2, off th:TH_ATOMIC_RETURN
  v_add3_u32 v3, v0, v4, s20                  ; error missing-wait samplecnt(0) bvhcnt(0) kmcnt(0)
  v_mov_b32 v3, v1                            ; error missing-wait loadcnt(0)
  s_endpgm

the_old_wait_waits_for_everything:
  global_load_b32 v0, v[8:9], off
  s_waitcnt lgkmcnt(3)
  v_mov_b32 v1, v0
  s_endpgm

the_barrier_wait_brings_scc:
  s_barrier_signal_isfirst -1
  s_barrier_wait -1
  s_cselect_b32 s0, 1, 0
  s_barrier_signal_isfirst -1
  s_barrier_wait -3
  s_cmp_eq_u32 s0, 0                          ; error missing-wait kmcnt(0)
  s_endpgm

write_back:
  global_wb scope:SCOPE_SYS
  global_atomic_add_u32 v[8:9], v2, off scope:SCOPE_SYS   ; error missing-wait storecnt(0)
  s_endpgm

expert_mode:
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
  v_mov_b32 v0, 0
  v_add_f32 v1, v0, v0
  global_store_b32 v[8:9], v0, off            ; error missing-wait depctr_va_vdst(1)
  global_load_b32 v2, v[10:11], off
  s_wait_loadcnt 0
  v_mov_b32 v0, v2
  s_endpgm

a_ray_test_rewrites_its_ray:
  image_bvh8_intersect_ray v[0:9], [v[16:17], v[18:19], v[10:12], v[13:15], v20], s[0:3]
  v_mov_b32 v21, v18
  v_mov_b32 v21, v13                          ; error missing-wait bvhcnt(0)
  s_endpgm
