; RUN: llc -mcpu=gfx900 < %s
; EXPECT: nothing
; ModuleID = 'calls.hip'
source_filename = "calls.hip"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

%struct.Ray = type { <4 x float>, <4 x float>, float, i32, [8 x i8] }

@tones = protected addrspace(1) externally_initialized global [2 x ptr] [ptr @_Z8tone_lutfPKf, ptr @_Z9tone_gainfPKf], align 16
@__hip_cuid_ = addrspace(1) global i8 0
@llvm.compiler.used = appending addrspace(1) global [2 x ptr] [ptr addrspacecast (ptr addrspace(1) @__hip_cuid_ to ptr), ptr addrspacecast (ptr addrspace(1) @tones to ptr)], section "llvm.metadata"

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(none)
define internal fastcc noundef float @_Z10tone_curvef(float noundef %0) unnamed_addr #0 {
  %2 = fadd contract float %0, 1.000000e+00
  %3 = fdiv contract float %0, %2
  ret float %3
}

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: read)
define internal noundef float @_Z8tone_lutfPKf(float noundef %0, ptr noundef readonly captures(none) %1) #1 {
  %3 = fptosi float %0 to i32
  %4 = and i32 %3, 255
  %5 = zext nneg i32 %4 to i64
  %6 = getelementptr inbounds nuw float, ptr %1, i64 %5
  %7 = load float, ptr %6, align 4, !tbaa !9
  %8 = tail call contract fastcc noundef float @_Z10tone_curvef(float noundef %7) #5
  ret float %8
}

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: read)
define internal noundef float @_Z9tone_gainfPKf(float noundef %0, ptr noundef readonly captures(none) %1) #1 {
  %3 = load float, ptr %1, align 4, !tbaa !9
  %4 = fmul contract float %0, %3
  ret float %4
}

; Function Attrs: convergent mustprogress noinline nounwind
define internal fastcc noundef float @_Z5trace3RayPKP5Shapei(<4 x float> %0, <4 x float> %1, float %2, i32 %3, [8 x i8] %4, ptr noundef readonly captures(none) %5, i32 noundef %6) unnamed_addr #2 {
  %8 = alloca %struct.Ray, align 16, addrspace(5)
  %9 = addrspacecast ptr addrspace(5) %8 to ptr
  store <4 x float> %0, ptr addrspace(5) %8, align 16
  %10 = getelementptr inbounds nuw i8, ptr addrspace(5) %8, i32 16
  store <4 x float> %1, ptr addrspace(5) %10, align 16
  %11 = getelementptr inbounds nuw i8, ptr addrspace(5) %8, i32 32
  store float %2, ptr addrspace(5) %11, align 16
  %12 = getelementptr inbounds nuw i8, ptr addrspace(5) %8, i32 36
  store i32 %3, ptr addrspace(5) %12, align 4
  %13 = getelementptr inbounds nuw i8, ptr addrspace(5) %8, i32 40
  %14 = extractvalue [8 x i8] %4, 0
  store i8 %14, ptr addrspace(5) %13, align 8
  %15 = extractvalue [8 x i8] %4, 1
  %16 = getelementptr inbounds nuw i8, ptr addrspace(5) %8, i32 41
  store i8 %15, ptr addrspace(5) %16, align 1
  %17 = extractvalue [8 x i8] %4, 2
  %18 = getelementptr inbounds nuw i8, ptr addrspace(5) %8, i32 42
  store i8 %17, ptr addrspace(5) %18, align 2
  %19 = extractvalue [8 x i8] %4, 3
  %20 = getelementptr inbounds nuw i8, ptr addrspace(5) %8, i32 43
  store i8 %19, ptr addrspace(5) %20, align 1
  %21 = extractvalue [8 x i8] %4, 4
  %22 = getelementptr inbounds nuw i8, ptr addrspace(5) %8, i32 44
  store i8 %21, ptr addrspace(5) %22, align 4
  %23 = extractvalue [8 x i8] %4, 5
  %24 = getelementptr inbounds nuw i8, ptr addrspace(5) %8, i32 45
  store i8 %23, ptr addrspace(5) %24, align 1
  %25 = extractvalue [8 x i8] %4, 6
  %26 = getelementptr inbounds nuw i8, ptr addrspace(5) %8, i32 46
  store i8 %25, ptr addrspace(5) %26, align 2
  %27 = extractvalue [8 x i8] %4, 7
  %28 = getelementptr inbounds nuw i8, ptr addrspace(5) %8, i32 47
  store i8 %27, ptr addrspace(5) %28, align 1
  %29 = icmp sgt i32 %6, 0
  br i1 %29, label %36, label %32

30:                                               ; preds = %36
  %31 = load i32, ptr addrspace(5) %12, align 4, !tbaa !11
  br label %32

32:                                               ; preds = %30, %7
  %33 = phi i32 [ %3, %7 ], [ %31, %30 ]
  %34 = phi float [ %2, %7 ], [ %48, %30 ]
  %35 = icmp eq i32 %33, 0
  br i1 %35, label %67, label %51

36:                                               ; preds = %7, %36
  %37 = phi float [ %48, %36 ], [ %2, %7 ]
  %38 = phi i32 [ %49, %36 ], [ 0, %7 ]
  %39 = zext nneg i32 %38 to i64
  %40 = getelementptr inbounds nuw ptr, ptr %5, i64 %39
  %41 = load ptr, ptr %40, align 8, !tbaa !13
  %42 = load ptr addrspace(1), ptr %41, align 16, !tbaa !16
  %43 = load ptr addrspace(1), ptr addrspace(1) %42, align 8
  %44 = call contract noundef addrspace(1) float %43(ptr noundef nonnull align 16 dereferenceable(32) %41, ptr noundef nonnull align 16 dereferenceable(48) %9) #6
  %45 = fcmp contract ogt float %44, 0.000000e+00
  %46 = fcmp contract olt float %44, %37
  %47 = select i1 %45, i1 %46, i1 false
  %48 = select i1 %47, float %44, float %37
  %49 = add nuw nsw i32 %38, 1
  %50 = icmp eq i32 %49, %6
  br i1 %50, label %30, label %36, !llvm.loop !18

51:                                               ; preds = %32
  %52 = load float, ptr addrspace(5) %11, align 16, !tbaa !20
  %53 = fcmp contract oeq float %34, %52
  br i1 %53, label %67, label %54

54:                                               ; preds = %51
  %55 = load <4 x float>, ptr addrspace(5) %8, align 16, !tbaa !21
  %56 = load <4 x float>, ptr addrspace(5) %10, align 16, !tbaa !21
  %57 = insertelement <4 x float> poison, float %34, i64 0
  %58 = shufflevector <4 x float> %57, <4 x float> poison, <4 x i32> zeroinitializer
  %59 = fmul contract <4 x float> %58, %56
  %60 = fadd contract <4 x float> %55, %59
  %61 = fneg contract <4 x float> %56
  %62 = shufflevector <4 x float> %61, <4 x float> poison, <4 x i32> <i32 1, i32 2, i32 0, i32 3>
  %63 = add nsw i32 %33, -1
  %64 = call contract fastcc noundef float @_Z5trace3RayPKP5Shapei(<4 x float> %60, <4 x float> %62, float %52, i32 %63, [8 x i8] undef, ptr noundef %5, i32 noundef %6) #6
  %65 = fmul contract float %34, %64
  %66 = call contract fastcc noundef float @_Z10tone_curvef(float noundef %65) #5
  br label %67

67:                                               ; preds = %32, %51, %54
  %68 = phi float [ %66, %54 ], [ %34, %51 ], [ %34, %32 ]
  ret float %68
}

; Function Attrs: convergent mustprogress norecurse nounwind
define protected amdgpu_kernel void @render(ptr addrspace(1) noundef readonly captures(none) %0, ptr addrspace(1) noundef %1, i32 noundef %2, ptr addrspace(1) noundef readonly captures(none) %3, ptr addrspace(1) noundef %4, ptr addrspace(1) noundef captures(none) %5) local_unnamed_addr #3 {
  %7 = ptrtoint ptr addrspace(1) %1 to i64
  %8 = inttoptr i64 %7 to ptr
  %9 = ptrtoint ptr addrspace(1) %4 to i64
  %10 = inttoptr i64 %9 to ptr
  %11 = tail call noundef i32 @llvm.amdgcn.workgroup.id.x()
  %12 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %13 = getelementptr inbounds nuw i8, ptr addrspace(4) %12, i64 12
  %14 = load i16, ptr addrspace(4) %13, align 4, !range !22, !invariant.load !23, !noundef !23
  %15 = zext nneg i16 %14 to i32
  %16 = mul i32 %11, %15
  %17 = tail call noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x()
  %18 = add i32 %16, %17
  %19 = zext i32 %18 to i64
  %20 = getelementptr inbounds nuw float, ptr addrspace(1) %5, i64 %19
  %21 = load float, ptr addrspace(1) %20, align 4, !tbaa !9
  %22 = getelementptr inbounds nuw i32, ptr addrspace(1) %3, i64 %19
  %23 = load i32, ptr addrspace(1) %22, align 4, !tbaa !5
  %24 = and i32 %23, 1
  %25 = zext nneg i32 %24 to i64
  %26 = getelementptr inbounds nuw ptr, ptr addrspace(1) @tones, i64 %25
  %27 = load ptr, ptr addrspace(1) %26, align 8, !tbaa !24
  %28 = getelementptr inbounds nuw %struct.Ray, ptr addrspace(1) %0, i64 %19
  %29 = load <4 x float>, ptr addrspace(1) %28, align 16, !tbaa !21
  %30 = getelementptr inbounds nuw i8, ptr addrspace(1) %28, i64 16
  %31 = load <4 x float>, ptr addrspace(1) %30, align 16, !tbaa !21
  %32 = getelementptr inbounds nuw i8, ptr addrspace(1) %28, i64 32
  %33 = load float, ptr addrspace(1) %32, align 16, !tbaa !9
  %34 = getelementptr inbounds nuw i8, ptr addrspace(1) %28, i64 36
  %35 = load i32, ptr addrspace(1) %34, align 4, !tbaa !5
  %36 = getelementptr inbounds nuw i8, ptr addrspace(1) %28, i64 40
  %37 = load i8, ptr addrspace(1) %36, align 8
  %38 = getelementptr inbounds nuw i8, ptr addrspace(1) %28, i64 41
  %39 = load i8, ptr addrspace(1) %38, align 1
  %40 = getelementptr inbounds nuw i8, ptr addrspace(1) %28, i64 42
  %41 = load i8, ptr addrspace(1) %40, align 2
  %42 = getelementptr inbounds nuw i8, ptr addrspace(1) %28, i64 43
  %43 = load i8, ptr addrspace(1) %42, align 1
  %44 = getelementptr inbounds nuw i8, ptr addrspace(1) %28, i64 44
  %45 = load i8, ptr addrspace(1) %44, align 4
  %46 = getelementptr inbounds nuw i8, ptr addrspace(1) %28, i64 45
  %47 = load i8, ptr addrspace(1) %46, align 1
  %48 = getelementptr inbounds nuw i8, ptr addrspace(1) %28, i64 46
  %49 = load i8, ptr addrspace(1) %48, align 2
  %50 = getelementptr inbounds nuw i8, ptr addrspace(1) %28, i64 47
  %51 = load i8, ptr addrspace(1) %50, align 1
  %52 = insertvalue [8 x i8] poison, i8 %37, 0
  %53 = insertvalue [8 x i8] %52, i8 %39, 1
  %54 = insertvalue [8 x i8] %53, i8 %41, 2
  %55 = insertvalue [8 x i8] %54, i8 %43, 3
  %56 = insertvalue [8 x i8] %55, i8 %45, 4
  %57 = insertvalue [8 x i8] %56, i8 %47, 5
  %58 = insertvalue [8 x i8] %57, i8 %49, 6
  %59 = insertvalue [8 x i8] %58, i8 %51, 7
  %60 = tail call contract fastcc noundef float @_Z5trace3RayPKP5Shapei(<4 x float> %29, <4 x float> %31, float %33, i32 %35, [8 x i8] %59, ptr noundef %8, i32 noundef %2) #6
  %61 = tail call contract noundef float %27(float noundef %60, ptr noundef %10) #6
  %62 = fadd contract float %21, %61
  store float %62, ptr addrspace(1) %20, align 4, !tbaa !9
  ret void
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr() #4

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #4

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #4

attributes #0 = { mustprogress nofree noinline norecurse nosync nounwind willreturn memory(none) "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }
attributes #1 = { mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: read) "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="false" }
attributes #2 = { convergent mustprogress noinline nounwind "amdgpu-flat-work-group-size"="1,256" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #3 = { convergent mustprogress norecurse nounwind "amdgpu-flat-work-group-size"="1,256" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #4 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #5 = { nounwind }
attributes #6 = { convergent nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.ident = !{!4}
!llvm.errno.tbaa = !{!5}

!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!1 = !{i32 1, !"amdgpu_printf_kind", !"hostcall"}
!2 = !{i32 1, !"wchar_size", i32 4}
!3 = !{i32 8, !"PIC Level", i32 2}
!4 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!5 = !{!6, !6, i64 0}
!6 = !{!"int", !7, i64 0}
!7 = !{!"omnipotent char", !8, i64 0}
!8 = !{!"Simple C++ TBAA"}
!9 = !{!10, !10, i64 0}
!10 = !{!"float", !7, i64 0}
!11 = !{!12, !6, i64 36}
!12 = !{!"_ZTS3Ray", !7, i64 0, !7, i64 16, !10, i64 32, !6, i64 36}
!13 = !{!14, !14, i64 0}
!14 = !{!"p1 _ZTS5Shape", !15, i64 0}
!15 = !{!"any pointer", !7, i64 0}
!16 = !{!17, !17, i64 0}
!17 = !{!"vtable pointer", !8, i64 0}
!18 = distinct !{!18, !19}
!19 = !{!"llvm.loop.mustprogress"}
!20 = !{!12, !10, i64 32}
!21 = !{!7, !7, i64 0}
!22 = !{i16 1, i16 1025}
!23 = !{}
!24 = !{!15, !15, i64 0}
