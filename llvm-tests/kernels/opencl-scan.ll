; RUN: llc -mcpu=gfx1030 < %s
; EXPECT: nothing
; ModuleID = 'scan_dpp.cl'
source_filename = "scan_dpp.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

@scan.waves = internal unnamed_addr addrspace(3) global [8 x i32] undef, align 4

; Function Attrs: convergent nofree norecurse nounwind
define protected amdgpu_kernel void @scan(ptr addrspace(1) noundef readonly align 16 captures(none) %0, ptr addrspace(1) noundef writeonly align 16 captures(none) %1, ptr addrspace(1) noundef writeonly align 4 captures(none) %2) local_unnamed_addr #0 !kernel_arg_addr_space !9 !kernel_arg_access_qual !10 !kernel_arg_type !11 !kernel_arg_base_type !12 !kernel_arg_type_qual !13 !reqd_work_group_size !14 {
  %4 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %5 = shl i32 %4, 8
  %6 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %7 = add i32 %5, %6
  %8 = zext i32 %7 to i64
  %9 = getelementptr inbounds nuw <4 x i32>, ptr addrspace(1) %0, i64 %8
  %10 = load <4 x i32>, ptr addrspace(1) %9, align 16, !tbaa !15, !amdgpu.noclobber !16
  %11 = extractelement <4 x i32> %10, i64 0
  %12 = extractelement <4 x i32> %10, i64 1
  %13 = add nsw i32 %12, %11
  %14 = extractelement <4 x i32> %10, i64 2
  %15 = add nsw i32 %13, %14
  %16 = extractelement <4 x i32> %10, i64 3
  %17 = add nsw i32 %15, %16
  %18 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %17, i32 273, i32 15, i32 15, i1 false)
  %19 = add nsw i32 %17, %18
  %20 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %19, i32 274, i32 15, i32 15, i1 false)
  %21 = add nsw i32 %19, %20
  %22 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %21, i32 276, i32 15, i32 15, i1 false)
  %23 = add nsw i32 %21, %22
  %24 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %23, i32 280, i32 15, i32 15, i1 false)
  %25 = add nsw i32 %23, %24
  %26 = tail call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %27 = shl i32 %26, 2
  %28 = and i32 %27, -64
  %29 = add i32 %28, -4
  %30 = tail call i32 @llvm.amdgcn.ds.bpermute(i32 %29, i32 %25)
  %31 = insertelement <4 x i32> %10, i32 %13, i64 1
  %32 = insertelement <4 x i32> %31, i32 %15, i64 2
  %33 = insertelement <4 x i32> %32, i32 %17, i64 3
  %34 = and i32 %26, 16
  %35 = icmp eq i32 %34, 0
  %36 = select i1 %35, i32 0, i32 %30
  %37 = add nsw i32 %36, %25
  %38 = tail call i32 @llvm.amdgcn.readfirstlane.i32(i32 %6)
  %39 = lshr i32 %38, 5
  %40 = tail call i32 @llvm.amdgcn.readlane.i32(i32 %37, i32 31)
  %41 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %39
  store i32 %40, ptr addrspace(3) %41, align 4, !tbaa !5
  fence syncscope("workgroup") release, !mmra !17
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire, !mmra !17
  %42 = icmp eq i32 %39, 0
  br i1 %42, label %64, label %43

43:                                               ; preds = %3
  %44 = and i32 %39, 7
  %45 = icmp ult i32 %38, 256
  br i1 %45, label %50, label %46

46:                                               ; preds = %43
  %47 = and i32 %39, 134217720
  br label %72

48:                                               ; preds = %72
  %49 = icmp eq i32 %44, 0
  br i1 %49, label %64, label %50

50:                                               ; preds = %48, %43
  %51 = phi i32 [ 0, %43 ], [ %107, %48 ]
  %52 = phi i32 [ %37, %43 ], [ %106, %48 ]
  %53 = icmp ne i32 %44, 0
  tail call void @llvm.assume(i1 %53)
  br label %54

54:                                               ; preds = %54, %50
  %55 = phi i32 [ %61, %54 ], [ %51, %50 ]
  %56 = phi i32 [ %60, %54 ], [ %52, %50 ]
  %57 = phi i32 [ %62, %54 ], [ 0, %50 ]
  %58 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %55
  %59 = load i32, ptr addrspace(3) %58, align 4, !tbaa !5
  %60 = add nsw i32 %59, %56
  %61 = add nuw nsw i32 %55, 1
  %62 = add i32 %57, 1
  %63 = icmp eq i32 %62, %44
  br i1 %63, label %64, label %54, !llvm.loop !18

64:                                               ; preds = %48, %54, %3
  %65 = phi i32 [ %37, %3 ], [ %106, %48 ], [ %60, %54 ]
  %66 = sub nsw i32 %65, %17
  %67 = insertelement <4 x i32> poison, i32 %66, i64 0
  %68 = shufflevector <4 x i32> %67, <4 x i32> poison, <4 x i32> zeroinitializer
  %69 = add <4 x i32> %68, %33
  %70 = getelementptr inbounds nuw <4 x i32>, ptr addrspace(1) %1, i64 %8
  store <4 x i32> %69, ptr addrspace(1) %70, align 16, !tbaa !15
  %71 = icmp eq i32 %6, 255
  br i1 %71, label %110, label %113

72:                                               ; preds = %72, %46
  %73 = phi i32 [ 0, %46 ], [ %107, %72 ]
  %74 = phi i32 [ %37, %46 ], [ %106, %72 ]
  %75 = phi i32 [ 0, %46 ], [ %108, %72 ]
  %76 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %77 = load i32, ptr addrspace(3) %76, align 4, !tbaa !5
  %78 = add nsw i32 %77, %74
  %79 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %80 = getelementptr inbounds nuw i8, ptr addrspace(3) %79, i32 4
  %81 = load i32, ptr addrspace(3) %80, align 4, !tbaa !5
  %82 = add nsw i32 %81, %78
  %83 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %84 = getelementptr inbounds nuw i8, ptr addrspace(3) %83, i32 8
  %85 = load i32, ptr addrspace(3) %84, align 4, !tbaa !5
  %86 = add nsw i32 %85, %82
  %87 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %88 = getelementptr inbounds nuw i8, ptr addrspace(3) %87, i32 12
  %89 = load i32, ptr addrspace(3) %88, align 4, !tbaa !5
  %90 = add nsw i32 %89, %86
  %91 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %92 = getelementptr inbounds nuw i8, ptr addrspace(3) %91, i32 16
  %93 = load i32, ptr addrspace(3) %92, align 4, !tbaa !5
  %94 = add nsw i32 %93, %90
  %95 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %96 = getelementptr inbounds nuw i8, ptr addrspace(3) %95, i32 20
  %97 = load i32, ptr addrspace(3) %96, align 4, !tbaa !5
  %98 = add nsw i32 %97, %94
  %99 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %100 = getelementptr inbounds nuw i8, ptr addrspace(3) %99, i32 24
  %101 = load i32, ptr addrspace(3) %100, align 4, !tbaa !5
  %102 = add nsw i32 %101, %98
  %103 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %104 = getelementptr inbounds nuw i8, ptr addrspace(3) %103, i32 28
  %105 = load i32, ptr addrspace(3) %104, align 4, !tbaa !5
  %106 = add nsw i32 %105, %102
  %107 = add nuw nsw i32 %73, 8
  %108 = add i32 %75, 8
  %109 = icmp eq i32 %108, %47
  br i1 %109, label %48, label %72

110:                                              ; preds = %64
  %111 = zext i32 %4 to i64
  %112 = getelementptr inbounds nuw i32, ptr addrspace(1) %2, i64 %111
  store i32 %65, ptr addrspace(1) %112, align 4, !tbaa !5
  br label %113

113:                                              ; preds = %64, %110
  ret void
}

; Function Attrs: alwaysinline convergent nofree norecurse nounwind
define protected void @__clang_ocl_kern_imp_scan(ptr addrspace(1) noundef readonly align 16 captures(none) %0, ptr addrspace(1) noundef writeonly align 16 captures(none) %1, ptr addrspace(1) noundef writeonly align 4 captures(none) %2) local_unnamed_addr #1 !kernel_arg_addr_space !9 !kernel_arg_access_qual !10 !kernel_arg_type !11 !kernel_arg_base_type !12 !kernel_arg_type_qual !13 !reqd_work_group_size !14 {
  %4 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %5 = shl i32 %4, 8
  %6 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %7 = add i32 %5, %6
  %8 = zext i32 %7 to i64
  %9 = getelementptr inbounds nuw <4 x i32>, ptr addrspace(1) %0, i64 %8
  %10 = load <4 x i32>, ptr addrspace(1) %9, align 16, !tbaa !15
  %11 = extractelement <4 x i32> %10, i64 0
  %12 = extractelement <4 x i32> %10, i64 1
  %13 = add nsw i32 %12, %11
  %14 = extractelement <4 x i32> %10, i64 2
  %15 = add nsw i32 %13, %14
  %16 = extractelement <4 x i32> %10, i64 3
  %17 = add nsw i32 %15, %16
  %18 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %17, i32 273, i32 15, i32 15, i1 false)
  %19 = add nsw i32 %17, %18
  %20 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %19, i32 274, i32 15, i32 15, i1 false)
  %21 = add nsw i32 %19, %20
  %22 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %21, i32 276, i32 15, i32 15, i1 false)
  %23 = add nsw i32 %21, %22
  %24 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %23, i32 280, i32 15, i32 15, i1 false)
  %25 = add nsw i32 %23, %24
  %26 = tail call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %27 = shl i32 %26, 2
  %28 = and i32 %27, -64
  %29 = add i32 %28, -4
  %30 = tail call i32 @llvm.amdgcn.ds.bpermute(i32 %29, i32 %25)
  %31 = insertelement <4 x i32> %10, i32 %13, i64 1
  %32 = insertelement <4 x i32> %31, i32 %15, i64 2
  %33 = insertelement <4 x i32> %32, i32 %17, i64 3
  %34 = and i32 %26, 16
  %35 = icmp eq i32 %34, 0
  %36 = select i1 %35, i32 0, i32 %30
  %37 = add nsw i32 %36, %25
  %38 = tail call i32 @llvm.amdgcn.readfirstlane.i32(i32 %6)
  %39 = lshr i32 %38, 5
  %40 = tail call i32 @llvm.amdgcn.readlane.i32(i32 %37, i32 31)
  %41 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %39
  store i32 %40, ptr addrspace(3) %41, align 4, !tbaa !5
  fence syncscope("workgroup") release, !mmra !17
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire, !mmra !17
  %42 = icmp eq i32 %39, 0
  br i1 %42, label %64, label %43

43:                                               ; preds = %3
  %44 = and i32 %39, 7
  %45 = icmp ult i32 %38, 256
  br i1 %45, label %50, label %46

46:                                               ; preds = %43
  %47 = and i32 %39, 134217720
  br label %72

48:                                               ; preds = %72
  %49 = icmp eq i32 %44, 0
  br i1 %49, label %64, label %50

50:                                               ; preds = %48, %43
  %51 = phi i32 [ 0, %43 ], [ %107, %48 ]
  %52 = phi i32 [ %37, %43 ], [ %106, %48 ]
  %53 = icmp ne i32 %44, 0
  tail call void @llvm.assume(i1 %53)
  br label %54

54:                                               ; preds = %54, %50
  %55 = phi i32 [ %61, %54 ], [ %51, %50 ]
  %56 = phi i32 [ %60, %54 ], [ %52, %50 ]
  %57 = phi i32 [ %62, %54 ], [ 0, %50 ]
  %58 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %55
  %59 = load i32, ptr addrspace(3) %58, align 4, !tbaa !5
  %60 = add nsw i32 %59, %56
  %61 = add nuw nsw i32 %55, 1
  %62 = add i32 %57, 1
  %63 = icmp eq i32 %62, %44
  br i1 %63, label %64, label %54, !llvm.loop !20

64:                                               ; preds = %48, %54, %3
  %65 = phi i32 [ %37, %3 ], [ %106, %48 ], [ %60, %54 ]
  %66 = sub nsw i32 %65, %17
  %67 = insertelement <4 x i32> poison, i32 %66, i64 0
  %68 = shufflevector <4 x i32> %67, <4 x i32> poison, <4 x i32> zeroinitializer
  %69 = add <4 x i32> %68, %33
  %70 = getelementptr inbounds nuw <4 x i32>, ptr addrspace(1) %1, i64 %8
  store <4 x i32> %69, ptr addrspace(1) %70, align 16, !tbaa !15
  %71 = icmp eq i32 %6, 255
  br i1 %71, label %110, label %113

72:                                               ; preds = %72, %46
  %73 = phi i32 [ 0, %46 ], [ %107, %72 ]
  %74 = phi i32 [ %37, %46 ], [ %106, %72 ]
  %75 = phi i32 [ 0, %46 ], [ %108, %72 ]
  %76 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %77 = load i32, ptr addrspace(3) %76, align 4, !tbaa !5
  %78 = add nsw i32 %77, %74
  %79 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %80 = getelementptr inbounds nuw i8, ptr addrspace(3) %79, i32 4
  %81 = load i32, ptr addrspace(3) %80, align 4, !tbaa !5
  %82 = add nsw i32 %81, %78
  %83 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %84 = getelementptr inbounds nuw i8, ptr addrspace(3) %83, i32 8
  %85 = load i32, ptr addrspace(3) %84, align 4, !tbaa !5
  %86 = add nsw i32 %85, %82
  %87 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %88 = getelementptr inbounds nuw i8, ptr addrspace(3) %87, i32 12
  %89 = load i32, ptr addrspace(3) %88, align 4, !tbaa !5
  %90 = add nsw i32 %89, %86
  %91 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %92 = getelementptr inbounds nuw i8, ptr addrspace(3) %91, i32 16
  %93 = load i32, ptr addrspace(3) %92, align 4, !tbaa !5
  %94 = add nsw i32 %93, %90
  %95 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %96 = getelementptr inbounds nuw i8, ptr addrspace(3) %95, i32 20
  %97 = load i32, ptr addrspace(3) %96, align 4, !tbaa !5
  %98 = add nsw i32 %97, %94
  %99 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %100 = getelementptr inbounds nuw i8, ptr addrspace(3) %99, i32 24
  %101 = load i32, ptr addrspace(3) %100, align 4, !tbaa !5
  %102 = add nsw i32 %101, %98
  %103 = getelementptr inbounds nuw i32, ptr addrspace(3) @scan.waves, i32 %73
  %104 = getelementptr inbounds nuw i8, ptr addrspace(3) %103, i32 28
  %105 = load i32, ptr addrspace(3) %104, align 4, !tbaa !5
  %106 = add nsw i32 %105, %102
  %107 = add nuw nsw i32 %73, 8
  %108 = add i32 %75, 8
  %109 = icmp eq i32 %108, %47
  br i1 %109, label %48, label %72

110:                                              ; preds = %64
  %111 = zext i32 %4 to i64
  %112 = getelementptr inbounds nuw i32, ptr addrspace(1) %2, i64 %111
  store i32 %65, ptr addrspace(1) %112, align 4, !tbaa !5
  br label %113

113:                                              ; preds = %110, %64
  ret void
}

; Function Attrs: convergent mustprogress nocallback nocreateundeforpoison nofree nounwind willreturn memory(none)
declare i32 @llvm.amdgcn.readfirstlane.i32(i32) #2

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn memory(none)
declare i32 @llvm.amdgcn.readlane.i32(i32, i32) #3

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn memory(none)
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32 immarg, i32 immarg, i32 immarg, i1 immarg) #3

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn memory(none)
declare i32 @llvm.amdgcn.ds.bpermute(i32, i32) #3

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind willreturn memory(none)
declare i32 @llvm.amdgcn.mbcnt.lo(i32, i32) #4

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #5

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn
declare void @llvm.amdgcn.s.barrier() #6

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #5

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write)
declare void @llvm.assume(i1 noundef) #7

attributes #0 = { convergent nofree norecurse nounwind "amdgpu-flat-work-group-size"="256,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx1030" "target-features"="+16-bit-insts,+atomic-fmin-fmax-global-f32,+atomic-fmin-fmax-global-f64,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+gfx10-3-insts,+gfx10-insts,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize32" "uniform-work-group-size"="false" }
attributes #1 = { alwaysinline convergent nofree norecurse nounwind "amdgpu-flat-work-group-size"="256,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx1030" "target-features"="+16-bit-insts,+atomic-fmin-fmax-global-f32,+atomic-fmin-fmax-global-f64,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dl-insts,+dot1-insts,+dot10-insts,+dot2-insts,+dot5-insts,+dot6-insts,+dot7-insts,+dpp,+gfx10-3-insts,+gfx10-insts,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize32" "uniform-work-group-size"="false" }
attributes #2 = { convergent mustprogress nocallback nocreateundeforpoison nofree nounwind willreturn memory(none) }
attributes #3 = { convergent mustprogress nocallback nofree nounwind willreturn memory(none) }
attributes #4 = { mustprogress nocallback nocreateundeforpoison nofree nosync nounwind willreturn memory(none) }
attributes #5 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #6 = { convergent mustprogress nocallback nofree nounwind willreturn }
attributes #7 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write) }

!llvm.module.flags = !{!0, !1, !2}
!opencl.ocl.version = !{!3}
!llvm.ident = !{!4}
!llvm.errno.tbaa = !{!5}

!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!1 = !{i32 1, !"wchar_size", i32 4}
!2 = !{i32 8, !"PIC Level", i32 2}
!3 = !{i32 2, i32 0}
!4 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!5 = !{!6, !6, i64 0}
!6 = !{!"int", !7, i64 0}
!7 = !{!"omnipotent char", !8, i64 0}
!8 = !{!"Simple C/C++ TBAA"}
!9 = !{i32 1, i32 1, i32 1}
!10 = !{!"none", !"none", !"none"}
!11 = !{!"int4*", !"int4*", !"int*"}
!12 = !{!"int __attribute__((ext_vector_type(4)))*", !"int __attribute__((ext_vector_type(4)))*", !"int*"}
!13 = !{!"const", !"", !""}
!14 = !{i32 256, i32 1, i32 1}
!15 = !{!7, !7, i64 0}
!16 = !{}
!17 = !{!"amdgpu-synchronize-as", !"local"}
!18 = distinct !{!18, !19}
!19 = !{!"llvm.loop.unroll.disable"}
!20 = distinct !{!20, !19}
