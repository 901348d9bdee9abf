# Deletes or shortens one piece of padding in each function of a MIR file.
# Usage: awk -v round=N -v seed=S -v plan=FILE -f mutate-spacing.awk BASE.mir BASE.mir
# Each round takes other pieces. The plan gets a row for each: the function, and the change.

function is_padding() { return $1 ~ /^(S_NOP|V_NOP_e32|S_WAITCNT_DEPCTR)$/ }

$1 == "name:" { name = $2; seen = 0 }
NR == FNR { total[name] += is_padding(); next }

is_padding() && round < total[name] && seen++ == (seed + round * 7919) % total[name] {
  was = $1 ($1 == "V_NOP_e32" ? "" : " " $2)
  if ($1 == "S_NOP" && $2 + 0 > 0 && (seed + round + FNR) % 2) {
    print name "\tshorten " was > plan
    sub(/S_NOP [0-9]+/, "S_NOP " ($2 - 1))
  } else {
    print name "\tdelete " was > plan
    next
  }
}
{ print }
