one_below_system_scope_may_be_left_out:
  global_wb scope:SCOPE_DEV
  s_barrier_signal -1
  s_endpgm

one_of_system_scope_must_finish:
  global_wb scope:SCOPE_SYS
  s_barrier_signal -1                         ; error missing-wait storecnt(0)
  s_endpgm

an_unknown_scope_is_not_the_narrowest:
  global_wb scope:WIDE                        ; warning unchecked
  s_barrier_signal -1
  s_endpgm

an_unknown_message_may_free_scratch:
  s_sendmsg sendmsg(FREE)                     ; warning unchecked
  s_endpgm

an_unknown_register_may_be_the_scheduling_mode:
  s_setreg_imm32_b32 hwreg(WHICH), 2          ; warning unchecked
  s_endpgm

an_unknown_hint_may_return_a_value:
  global_atomic_add_u32 v1, v0, v2, s[0:1] th:HINT ; warning unchecked
  s_endpgm
