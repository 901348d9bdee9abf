; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; The LDS store at the bottom of one trip is published by the fence and barrier at the top of the next.
; Right: s_waitcnt lgkmcnt(0) between that ds_write and the s_barrier, on the back edge.
; EXPECT: error missing-wait in rotate on gfx942 from loop-fence-wait
define amdgpu_kernel void @rotate(ptr addrspace(3) %ring, i32 %trips) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %peer = xor i32 %id, 64
  %mine = getelementptr i32, ptr addrspace(3) %ring, i32 %id
  %theirs = getelementptr i32, ptr addrspace(3) %ring, i32 %peer
  br label %trip
trip:
  %n = phi i32 [ %trips, %entry ], [ %left, %trip ]
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %got = load i32, ptr addrspace(3) %theirs
  %next = mul i32 %got, 3
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i32 %next, ptr addrspace(3) %mine
  %left = add i32 %n, -1
  %more = icmp ne i32 %left, 0
  br i1 %more, label %trip, label %done
done:
  ret void
}
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()
