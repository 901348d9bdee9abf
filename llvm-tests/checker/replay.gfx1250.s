sources_are_held:
  global_load_b32 v0, v[8:9], off
  global_store_b32 v[10:11], v1, off
  v_mov_b32 v8, 0                             ; error missing-wait xcnt(1)
  s_wait_loadcnt 0
  v_mov_b32 v1, v0                            ; error missing-wait xcnt(0)
  s_endpgm

a_scalar_access_drains_vector_ones:
  global_store_b32 v[10:11], v1, off
  s_load_b32 s0, s[2:3], 0
  v_mov_b32 v1, 0
  s_mov_b32 s2, 0                             ; error missing-wait xcnt(0)
  s_endpgm

only_a_taken_branch_surely_drains:
  global_store_b32 v[10:11], v1, off
  s_cbranch_scc1 .Ltaken
  v_mov_b32 v1, 0                             ; warning unproved-wait xcnt(0)
  s_endpgm
.Ltaken:
  v_mov_b32 v1, 0
  s_endpgm

a_load_over_a_held_source_may_wait_by_itself:
  global_load_b32 v0, v[8:9], off
  global_load_b32 v8, v[10:11], off
  v_mov_b32 v9, 0                             ; warning unproved-wait xcnt(1)
  s_endpgm

banks:
  s_set_vgpr_msb 0x40
  ds_load_b32 v0 /*v256*/, v8
  s_set_vgpr_msb 0x4000
  v_add_f32 v0, v0, v0
  s_set_vgpr_msb 4
  v_add_f32 v1, v2, v0 /*v256*/               ; error missing-wait dscnt(0)
  s_endpgm

write_back_needs_stores_done:
  global_store_b32 v[10:11], v1, off
  global_wb scope:SCOPE_DEV                   ; error missing-wait storecnt(0)
  s_endpgm

asynchronous_loads_are_the_programmers:
  global_load_async_to_lds_b32 v0, v[2:3], off
  ds_load_b32 v1, v0
  s_endpgm
a_scalar_second_operand_is_not_always_a_carry:
  s_load_b64 s[4:5], s[0:1], 0
  v_add_lshl_u32 v0, s0, v0, 2
  v_add_max_u32 v0, s0, v0, v1
  v_add_f32_e64 v0, s0, v0 clamp
  v_add_nc_u32_e64 v0, s0, v0 clamp
  v_add_u32_e64 v0, s0, v0 clamp
  v_mad_nc_u64_u32 v[0:1], s0, v2, v[0:1]
  v_mad_co_u64_u32 v[0:1], s0, v2, v2, v[0:1] ; error missing-wait xcnt(0)
  s_endpgm
