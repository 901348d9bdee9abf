sources_are_held:
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
  global_load_b32 v0, v[8:9], off
  global_store_b32 v[10:11], v1, off
  v_mov_b32 v8, 0                             ; error missing-wait xcnt(1)
  s_wait_loadcnt 0
  v_mov_b32 v1, v0                            ; error missing-wait xcnt(0)
  s_endpgm

a_scalar_access_drains_vector_ones:
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
  global_store_b32 v[10:11], v1, off
  s_load_b32 s0, s[2:3], 0
  v_mov_b32 v1, 0
  s_mov_b32 s2, 0                             ; error missing-wait xcnt(0)
  s_endpgm

only_a_taken_branch_surely_drains:
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
  global_store_b32 v[10:11], v1, off
  s_cbranch_scc1 .Ltaken
  v_mov_b32 v1, 0                             ; warning unproved-wait xcnt(0)
  s_endpgm
.Ltaken:
  v_mov_b32 v1, 0
  s_endpgm

a_load_over_a_held_source_may_wait_by_itself:
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
  global_load_b32 v0, v[8:9], off
  global_load_b32 v8, v[10:11], off
  v_mov_b32 v9, 0                             ; warning unproved-wait xcnt(1)
  s_endpgm

banks:
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
  s_set_vgpr_msb 0x40
  ds_load_b32 v0 /*v256*/, v8
  s_set_vgpr_msb 0x4000
  v_add_f32 v0, v0, v0
  s_set_vgpr_msb 4
  v_add_f32 v1, v2, v0 /*v256*/               ; error missing-wait dscnt(0)
  s_endpgm

write_back_needs_stores_done:
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
  global_store_b32 v[10:11], v1, off
  global_wb scope:SCOPE_DEV                   ; error missing-wait storecnt(0)
  s_endpgm

asynchronous_loads_are_the_programmers:
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
  global_load_async_to_lds_b32 v0, v[2:3], off
  ds_load_b32 v1, v0
  s_endpgm
a_scalar_second_operand_is_not_always_a_carry:
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
  s_load_b64 s[4:5], s[0:1], 0
  v_add_lshl_u32 v0, s0, v0, 2
  v_add_max_u32 v0, s0, v0, v1
  v_add_f32_e64 v0, s0, v0 clamp
  v_add_nc_u32_e64 v0, s0, v0 clamp
  v_add_u32_e64 v0, s0, v0 clamp
  v_mad_nc_u64_u32 v[0:1], s0, v2, v[0:1]
  v_mad_co_u64_u32 v[0:1], s0, v2, v2, v[0:1] ; error missing-wait xcnt(0)
  s_endpgm

xcnt_drains_by_itself_without_multi_group_replay:
  global_load_b32 v1, v0, s[0:1]
  v_mov_b32 v0, 0
  global_atomic_add_u32 v0, v2, s[0:1]
  s_wait_xcnt 0
  s_endpgm

the_write_back_that_opens_a_kernel_is_no_release:
  global_wb
  global_store_b32 v0, v1, s[0:1]
  s_endpgm

an_access_to_a_hardware_register_drains:
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
  global_store_b32 v[10:11], v1, off
  s_getreg_b32 s0, hwreg(HW_REG_WAVE_MODE)
  v_mov_b32 v1, 0
  s_endpgm
