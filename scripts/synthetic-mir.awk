# Writes gfx900 MIR that grows along one dimension. Set `shape` and `size`.

function work(step,    loaded) {
  loaded = "$vgpr" (4 + step % 64)
  print "    " loaded " = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, implicit $exec :: (load (s32), addrspace 1)"
  print "    $vgpr2 = V_ADD_U32_e32 $vgpr" (4 + (step + 61) % 64) ", $vgpr2, implicit $exec"
  print "    DS_WRITE_B32_gfx9 $vgpr3, $vgpr2, 0, 0, implicit $exec :: (store (s32), addrspace 3)"
}
function start(name) { print "---\nname: " name "\nmachineFunctionInfo: { isEntryFunction: true }\nbody: |\n  bb.0:" }
function finish(block) { print "  bb." block ":\n    S_ENDPGM 0\n..." }
function branch(block) { print "    S_CBRANCH_SCC1 %bb." block ", implicit $scc" }

BEGIN {
  if (shape == "instructions") {
    start("long"); for (i = 0; i < size; i++) work(i); finish(1)
  } else if (shape == "blocks") {
    # Each block may skip the next.
    start("branchy")
    for (i = 1; i <= size; i++) { print "  bb." i ":"; work(i); if (i < size) branch(i + 2) }
    finish(size + 1)
  } else if (shape == "depth") {
    # Fifty nests, each level with its own preheader, header and latch.
    for (nest = 0; nest < 50; nest++) {
      start("nest" nest)
      for (i = 1; i <= size; i++) { print "  bb." (2 * i - 1) ":"; work(i); print "  bb." (2 * i) ":"; work(i + 7) }
      for (i = size; i >= 1; i--) { print "  bb." (3 * size + 1 - i) ":"; work(i + 13); branch(2 * i) }
      finish(3 * size + 1)
    }
  } else {
    for (f = 0; f < size; f++) { start("f" f); for (i = 0; i < 5; i++) work(i); finish(1) }
  }
}
