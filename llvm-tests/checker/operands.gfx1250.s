; Registers that an instruction's text does not show in their usual place.

scales_ignore_the_bank:
  ds_load_b32 v80, v0
  s_set_vgpr_msb 0x50
  v_wmma_scale_f32_16x16x128_f8f6f4 v[16:23], v[32:47], v[48:63], v[16:23], v80, v96   ; error missing-wait dscnt(0)
  s_endpgm

a_load_into_another_bank_is_no_scale:
  s_set_vgpr_msb 0x50
  ds_load_b32 v80, v0
  v_wmma_scale_f32_16x16x128_f8f6f4 v[16:23], v[32:47], v[48:63], v[16:23], v80, v96
  s_endpgm

a_negated_source_is_read:
  global_load_b32 v1, v[2:3], off
  v_add_f32_e64 v4, -abs(v1), v5              ; error missing-wait loadcnt(0)
  s_endpgm

a_finished_copy_has_read_its_sources:
  s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
  global_load_async_to_lds_b32 v10, v[2:3], off
  global_load_async_to_lds_b32 v11, v[4:5], off
  s_wait_asynccnt 1
  v_mov_b32 v2, 0
  v_mov_b32 v4, 0                             ; error missing-wait depctr_vm_vsrc(0)
  s_endpgm
