; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O3 < %s
; EXPECT: nothing
; ModuleID = 'LLVMDialectModule'
source_filename = "LLVMDialectModule"
target datalayout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

@global_smem = external local_unnamed_addr addrspace(3) global [0 x i8], align 16

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare !dbg !6 float @llvm.exp2.f32(float) #0

; Function Attrs: nofree norecurse nounwind
define amdgpu_kernel void @softmax(ptr addrspace(1) inreg readonly captures(none) %0, ptr addrspace(1) inreg writeonly captures(none) %1, i32 inreg %2, i32 inreg %3, i32 inreg %4, ptr addrspace(1) inreg readnone captures(none) %5, ptr addrspace(1) inreg readnone captures(none) %6) local_unnamed_addr #1 !dbg !9 {
  %8 = tail call i32 @llvm.amdgcn.workitem.id.x(), !dbg !10
  %9 = and i32 %8, 255, !dbg !10
  %10 = and i32 %8, 63, !dbg !10
  %11 = lshr i32 %9, 6, !dbg !10
  %12 = shl nuw nsw i32 %8, 2, !dbg !10
  %13 = and i32 %12, 1020, !dbg !10
  %14 = or disjoint i32 %13, 1024, !dbg !10
  %15 = tail call i32 @llvm.amdgcn.workgroup.id.x(), !dbg !11
  %16 = tail call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr(), !dbg !12
  %17 = load i32, ptr addrspace(4) %16, align 4, !dbg !12, !tbaa !13
  %18 = icmp slt i32 %13, %3, !dbg !17
  %19 = icmp slt i32 %14, %3, !dbg !17
  %20 = icmp slt i32 %15, %2, !dbg !18
  %21 = mul i32 %4, %15, !dbg !19
  %22 = add i32 %21, %13, !dbg !20
  %23 = add i32 %21, %14, !dbg !20
  %24 = and i1 %20, %18, !dbg !18
  %25 = and i1 %20, %19, !dbg !18
  %26 = tail call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %0, i16 0, i64 2147483646, i32 159744), !dbg !21
  %27 = shl i32 %22, 2, !dbg !21
  %28 = select i1 %24, i32 %27, i32 -2147483648, !dbg !21
  %29 = tail call <4 x float> @llvm.amdgcn.raw.ptr.buffer.load.v4f32(ptr addrspace(8) %26, i32 %28, i32 0, i32 0), !dbg !21
  %30 = select i1 %24, <4 x float> %29, <4 x float> splat (float 0xFFF0000000000000), !dbg !21
  %31 = extractelement <4 x float> %30, i64 0, !dbg !21
  %32 = extractelement <4 x float> %30, i64 1, !dbg !21
  %33 = extractelement <4 x float> %30, i64 2, !dbg !21
  %34 = extractelement <4 x float> %30, i64 3, !dbg !21
  %35 = shl i32 %23, 2, !dbg !21
  %36 = select i1 %25, i32 %35, i32 -2147483648, !dbg !21
  %37 = tail call <4 x float> @llvm.amdgcn.raw.ptr.buffer.load.v4f32(ptr addrspace(8) %26, i32 %36, i32 0, i32 0), !dbg !21
  %38 = select i1 %25, <4 x float> %37, <4 x float> splat (float 0xFFF0000000000000), !dbg !21
  %39 = extractelement <4 x float> %38, i64 0, !dbg !21
  %40 = extractelement <4 x float> %38, i64 1, !dbg !21
  %41 = extractelement <4 x float> %38, i64 2, !dbg !21
  %42 = extractelement <4 x float> %38, i64 3, !dbg !21
  %43 = sub i32 %2, %17, !dbg !18
  %44 = icmp slt i32 %15, %43, !dbg !18
  br i1 %44, label %.lr.ph, label %._crit_edge, !dbg !18

.lr.ph:                                           ; preds = %7
  %45 = icmp eq i32 %10, 0
  %46 = getelementptr float, ptr addrspace(3) @global_smem, i32 %11
  %47 = icmp samesign ult i32 %9, 4
  %48 = getelementptr float, ptr addrspace(3) @global_smem, i32 %9
  %49 = and i32 %8, 3
  %50 = icmp eq i32 %49, 0
  %51 = and i1 %47, %50
  %52 = tail call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %1, i16 0, i64 2147483646, i32 159744)
  br label %53, !dbg !18

53:                                               ; preds = %.lr.ph, %174
  %54 = phi i32 [ %21, %.lr.ph ], [ %57, %174 ]
  %.pn123 = phi float [ %42, %.lr.ph ], [ %75, %174 ]
  %.pn322 = phi float [ %41, %.lr.ph ], [ %74, %174 ]
  %.pn521 = phi float [ %40, %.lr.ph ], [ %73, %174 ]
  %.pn720 = phi float [ %39, %.lr.ph ], [ %72, %174 ]
  %.pn919 = phi float [ %34, %.lr.ph ], [ %67, %174 ]
  %.pn1118 = phi float [ %33, %.lr.ph ], [ %66, %174 ]
  %.pn1317 = phi float [ %32, %.lr.ph ], [ %65, %174 ]
  %.pn1516 = phi float [ %31, %.lr.ph ], [ %64, %174 ]
  %55 = phi i32 [ %15, %.lr.ph ], [ %56, %174 ]
  %56 = add i32 %55, %17, !dbg !18
  %57 = mul i32 %56, %4, !dbg !19
  %58 = add i32 %57, %13, !dbg !20
  %59 = add i32 %57, %14, !dbg !20
  %60 = shl i32 %58, 2, !dbg !21
  %61 = select i1 %18, i32 %60, i32 -2147483648, !dbg !21
  %62 = tail call <4 x float> @llvm.amdgcn.raw.ptr.buffer.load.v4f32(ptr addrspace(8) %26, i32 %61, i32 0, i32 0), !dbg !21
  %63 = select i1 %18, <4 x float> %62, <4 x float> splat (float 0xFFF0000000000000), !dbg !21
  %64 = extractelement <4 x float> %63, i64 0, !dbg !21
  %65 = extractelement <4 x float> %63, i64 1, !dbg !21
  %66 = extractelement <4 x float> %63, i64 2, !dbg !21
  %67 = extractelement <4 x float> %63, i64 3, !dbg !21
  %68 = shl i32 %59, 2, !dbg !21
  %69 = select i1 %19, i32 %68, i32 -2147483648, !dbg !21
  %70 = tail call <4 x float> @llvm.amdgcn.raw.ptr.buffer.load.v4f32(ptr addrspace(8) %26, i32 %69, i32 0, i32 0), !dbg !21
  %71 = select i1 %19, <4 x float> %70, <4 x float> splat (float 0xFFF0000000000000), !dbg !21
  %72 = extractelement <4 x float> %71, i64 0, !dbg !21
  %73 = extractelement <4 x float> %71, i64 1, !dbg !21
  %74 = extractelement <4 x float> %71, i64 2, !dbg !21
  %75 = extractelement <4 x float> %71, i64 3, !dbg !21
  tail call void @llvm.amdgcn.s.waitcnt(i32 49279), !dbg !22
  tail call void @llvm.amdgcn.s.barrier(), !dbg !22
  %76 = tail call float @llvm.maxnum.f32(float %.pn1516, float %.pn1317), !dbg !27
  %77 = tail call float @llvm.maxnum.f32(float %76, float %.pn1118), !dbg !27
  %78 = tail call float @llvm.maxnum.f32(float %77, float %.pn919), !dbg !27
  %79 = tail call float @llvm.maxnum.f32(float %78, float %.pn720), !dbg !27
  %80 = tail call float @llvm.maxnum.f32(float %79, float %.pn521), !dbg !27
  %81 = tail call float @llvm.maxnum.f32(float %80, float %.pn322), !dbg !27
  %82 = tail call float @llvm.maxnum.f32(float %81, float %.pn123), !dbg !27
  %83 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %82, i32 280, i32 15, i32 15, i1 true), !dbg !22
  %84 = tail call float @llvm.maxnum.f32(float %82, float %83), !dbg !27
  %85 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %84, i32 276, i32 15, i32 15, i1 true), !dbg !22
  %86 = tail call float @llvm.maxnum.f32(float %84, float %85), !dbg !27
  %87 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %86, i32 274, i32 15, i32 15, i1 true), !dbg !22
  %88 = tail call float @llvm.maxnum.f32(float %86, float %87), !dbg !27
  %89 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %88, i32 273, i32 15, i32 15, i1 true), !dbg !22
  %90 = tail call float @llvm.maxnum.f32(float %88, float %89), !dbg !27
  %91 = tail call float @llvm.amdgcn.update.dpp.f32(float %90, float %90, i32 322, i32 10, i32 15, i1 true), !dbg !22
  %92 = tail call float @llvm.maxnum.f32(float %90, float %91), !dbg !27
  %93 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %92, i32 323, i32 15, i32 15, i1 true), !dbg !22
  %94 = tail call float @llvm.maxnum.f32(float %92, float %93), !dbg !27
  %95 = tail call float @llvm.amdgcn.readlane.f32(float %94, i32 63), !dbg !22
  br i1 %45, label %96, label %97, !dbg !22

96:                                               ; preds = %53
  store float %95, ptr addrspace(3) %46, align 4, !dbg !22
  br label %97, !dbg !22

97:                                               ; preds = %96, %53
  fence syncscope("workgroup") release, !dbg !22
  tail call void @llvm.amdgcn.s.barrier(), !dbg !22
  fence syncscope("workgroup") acquire, !dbg !22
  br i1 %47, label %98, label %100, !dbg !22

98:                                               ; preds = %97
  %99 = load float, ptr addrspace(3) %48, align 4, !dbg !22
  br label %100, !dbg !22

100:                                              ; preds = %98, %97
  %101 = phi float [ %99, %98 ], [ 0.000000e+00, %97 ], !dbg !28
  %102 = bitcast float %101 to i32, !dbg !22
  %103 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 %102, i32 %102, i32 78, i32 15, i32 15, i1 false), !dbg !22
  %104 = bitcast i32 %103 to float, !dbg !22
  %105 = tail call float @llvm.maxnum.f32(float %101, float %104), !dbg !27
  %106 = bitcast float %105 to i32, !dbg !22
  %107 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 %106, i32 %106, i32 177, i32 15, i32 15, i1 false), !dbg !22
  br i1 %51, label %108, label %111, !dbg !22

108:                                              ; preds = %100
  %109 = bitcast i32 %107 to float
  %110 = tail call float @llvm.maxnum.f32(float %105, float %109)
  store float %110, ptr addrspace(3) %48, align 4, !dbg !22
  br label %111, !dbg !22

111:                                              ; preds = %108, %100
  fence syncscope("workgroup") release, !dbg !22
  tail call void @llvm.amdgcn.s.barrier(), !dbg !22
  fence syncscope("workgroup") acquire, !dbg !22
  %112 = load float, ptr addrspace(3) @global_smem, align 16, !dbg !22
  %113 = fsub float %.pn1516, %112, !dbg !29
  %114 = fsub float %.pn1317, %112, !dbg !29
  %115 = fsub float %.pn1118, %112, !dbg !29
  %116 = fsub float %.pn919, %112, !dbg !29
  %117 = fsub float %.pn720, %112, !dbg !29
  %118 = fsub float %.pn521, %112, !dbg !29
  %119 = fsub float %.pn322, %112, !dbg !29
  %120 = fsub float %.pn123, %112, !dbg !29
  %121 = fmul float %113, 0x3FF7154760000000, !dbg !30
  %122 = tail call float @llvm.exp2.f32(float %121), !dbg !30
  %123 = fmul float %114, 0x3FF7154760000000, !dbg !30
  %124 = tail call float @llvm.exp2.f32(float %123), !dbg !30
  %125 = fmul float %115, 0x3FF7154760000000, !dbg !30
  %126 = tail call float @llvm.exp2.f32(float %125), !dbg !30
  %127 = fmul float %116, 0x3FF7154760000000, !dbg !30
  %128 = tail call float @llvm.exp2.f32(float %127), !dbg !30
  %129 = fmul float %117, 0x3FF7154760000000, !dbg !30
  %130 = tail call float @llvm.exp2.f32(float %129), !dbg !30
  %131 = fmul float %118, 0x3FF7154760000000, !dbg !30
  %132 = tail call float @llvm.exp2.f32(float %131), !dbg !30
  %133 = fmul float %119, 0x3FF7154760000000, !dbg !30
  %134 = tail call float @llvm.exp2.f32(float %133), !dbg !30
  %135 = fmul float %120, 0x3FF7154760000000, !dbg !30
  %136 = tail call float @llvm.exp2.f32(float %135), !dbg !30
  %137 = add i32 %54, %13, !dbg !31
  %138 = add i32 %54, %14, !dbg !31
  tail call void @llvm.amdgcn.s.waitcnt(i32 49279), !dbg !32
  tail call void @llvm.amdgcn.s.barrier(), !dbg !32
  %139 = fadd float %122, %124, !dbg !34
  %140 = fadd float %126, %139, !dbg !34
  %141 = fadd float %128, %140, !dbg !34
  %142 = fadd float %130, %141, !dbg !34
  %143 = fadd float %132, %142, !dbg !34
  %144 = fadd float %134, %143, !dbg !34
  %145 = fadd float %136, %144, !dbg !34
  %146 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %145, i32 280, i32 15, i32 15, i1 true), !dbg !32
  %147 = fadd float %146, %145, !dbg !34
  %148 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %147, i32 276, i32 15, i32 15, i1 true), !dbg !32
  %149 = fadd float %148, %147, !dbg !34
  %150 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %149, i32 274, i32 15, i32 15, i1 true), !dbg !32
  %151 = fadd float %150, %149, !dbg !34
  %152 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %151, i32 273, i32 15, i32 15, i1 true), !dbg !32
  %153 = fadd float %152, %151, !dbg !34
  %154 = tail call float @llvm.amdgcn.update.dpp.f32(float %153, float %153, i32 322, i32 10, i32 15, i1 true), !dbg !32
  %155 = fadd float %154, %153, !dbg !34
  %156 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %155, i32 323, i32 15, i32 15, i1 true), !dbg !32
  %157 = fadd float %156, %155, !dbg !34
  %158 = tail call float @llvm.amdgcn.readlane.f32(float %157, i32 63), !dbg !32
  br i1 %45, label %159, label %160, !dbg !32

159:                                              ; preds = %111
  store float %158, ptr addrspace(3) %46, align 4, !dbg !32
  br label %160, !dbg !32

160:                                              ; preds = %159, %111
  fence syncscope("workgroup") release, !dbg !32
  tail call void @llvm.amdgcn.s.barrier(), !dbg !32
  fence syncscope("workgroup") acquire, !dbg !32
  br i1 %47, label %161, label %163, !dbg !32

161:                                              ; preds = %160
  %162 = load float, ptr addrspace(3) %48, align 4, !dbg !32
  br label %163, !dbg !32

163:                                              ; preds = %161, %160
  %164 = phi float [ %162, %161 ], [ 0.000000e+00, %160 ], !dbg !35
  %165 = bitcast float %164 to i32, !dbg !32
  %166 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 %165, i32 %165, i32 78, i32 15, i32 15, i1 false), !dbg !32
  %167 = bitcast i32 %166 to float, !dbg !32
  %168 = fadd float %164, %167, !dbg !34
  %169 = bitcast float %168 to i32, !dbg !32
  %170 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 %169, i32 %169, i32 177, i32 15, i32 15, i1 false), !dbg !32
  br i1 %51, label %171, label %174, !dbg !32

171:                                              ; preds = %163
  %172 = bitcast i32 %170 to float
  %173 = fadd float %168, %172
  store float %173, ptr addrspace(3) %48, align 4, !dbg !32
  br label %174, !dbg !32

174:                                              ; preds = %171, %163
  fence syncscope("workgroup") release, !dbg !32
  tail call void @llvm.amdgcn.s.barrier(), !dbg !32
  fence syncscope("workgroup") acquire, !dbg !32
  %175 = load float, ptr addrspace(3) @global_smem, align 16, !dbg !32
  %176 = fdiv float %122, %175, !dbg !36
  %177 = fdiv float %124, %175, !dbg !36
  %178 = fdiv float %126, %175, !dbg !36
  %179 = fdiv float %128, %175, !dbg !36
  %180 = fdiv float %130, %175, !dbg !36
  %181 = fdiv float %132, %175, !dbg !36
  %182 = fdiv float %134, %175, !dbg !36
  %183 = fdiv float %136, %175, !dbg !36
  %184 = insertelement <4 x float> poison, float %176, i64 0, !dbg !37
  %185 = insertelement <4 x float> %184, float %177, i64 1, !dbg !37
  %186 = insertelement <4 x float> %185, float %178, i64 2, !dbg !37
  %187 = insertelement <4 x float> %186, float %179, i64 3, !dbg !37
  %188 = shl i32 %137, 2, !dbg !37
  %189 = select i1 %18, i32 %188, i32 -2147483648, !dbg !37
  tail call void @llvm.amdgcn.raw.ptr.buffer.store.v4f32(<4 x float> %187, ptr addrspace(8) %52, i32 %189, i32 0, i32 0), !dbg !37
  %190 = insertelement <4 x float> poison, float %180, i64 0, !dbg !37
  %191 = insertelement <4 x float> %190, float %181, i64 1, !dbg !37
  %192 = insertelement <4 x float> %191, float %182, i64 2, !dbg !37
  %193 = insertelement <4 x float> %192, float %183, i64 3, !dbg !37
  %194 = shl i32 %138, 2, !dbg !37
  %195 = select i1 %19, i32 %194, i32 -2147483648, !dbg !37
  tail call void @llvm.amdgcn.raw.ptr.buffer.store.v4f32(<4 x float> %193, ptr addrspace(8) %52, i32 %195, i32 0, i32 0), !dbg !37
  %196 = icmp slt i32 %56, %43, !dbg !18
  br i1 %196, label %53, label %._crit_edge, !dbg !18

._crit_edge:                                      ; preds = %174, %7
  %.pn15.lcssa = phi float [ %31, %7 ], [ %64, %174 ]
  %.pn13.lcssa = phi float [ %32, %7 ], [ %65, %174 ]
  %.pn11.lcssa = phi float [ %33, %7 ], [ %66, %174 ]
  %.pn9.lcssa = phi float [ %34, %7 ], [ %67, %174 ]
  %.pn7.lcssa = phi float [ %39, %7 ], [ %72, %174 ]
  %.pn5.lcssa = phi float [ %40, %7 ], [ %73, %174 ]
  %.pn3.lcssa = phi float [ %41, %7 ], [ %74, %174 ]
  %.pn1.lcssa = phi float [ %42, %7 ], [ %75, %174 ]
  %.lcssa = phi i32 [ %21, %7 ], [ %57, %174 ], !dbg !19
  tail call void @llvm.amdgcn.s.waitcnt(i32 49279), !dbg !22
  tail call void @llvm.amdgcn.s.barrier(), !dbg !22
  %197 = tail call float @llvm.maxnum.f32(float %.pn15.lcssa, float %.pn13.lcssa), !dbg !27
  %198 = tail call float @llvm.maxnum.f32(float %197, float %.pn11.lcssa), !dbg !27
  %199 = tail call float @llvm.maxnum.f32(float %198, float %.pn9.lcssa), !dbg !27
  %200 = tail call float @llvm.maxnum.f32(float %199, float %.pn7.lcssa), !dbg !27
  %201 = tail call float @llvm.maxnum.f32(float %200, float %.pn5.lcssa), !dbg !27
  %202 = tail call float @llvm.maxnum.f32(float %201, float %.pn3.lcssa), !dbg !27
  %203 = tail call float @llvm.maxnum.f32(float %202, float %.pn1.lcssa), !dbg !27
  %204 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %203, i32 280, i32 15, i32 15, i1 true), !dbg !22
  %205 = tail call float @llvm.maxnum.f32(float %203, float %204), !dbg !27
  %206 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %205, i32 276, i32 15, i32 15, i1 true), !dbg !22
  %207 = tail call float @llvm.maxnum.f32(float %205, float %206), !dbg !27
  %208 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %207, i32 274, i32 15, i32 15, i1 true), !dbg !22
  %209 = tail call float @llvm.maxnum.f32(float %207, float %208), !dbg !27
  %210 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %209, i32 273, i32 15, i32 15, i1 true), !dbg !22
  %211 = tail call float @llvm.maxnum.f32(float %209, float %210), !dbg !27
  %212 = tail call float @llvm.amdgcn.update.dpp.f32(float %211, float %211, i32 322, i32 10, i32 15, i1 true), !dbg !22
  %213 = tail call float @llvm.maxnum.f32(float %211, float %212), !dbg !27
  %214 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %213, i32 323, i32 15, i32 15, i1 true), !dbg !22
  %215 = tail call float @llvm.maxnum.f32(float %213, float %214), !dbg !27
  %216 = tail call float @llvm.amdgcn.readlane.f32(float %215, i32 63), !dbg !22
  %217 = icmp eq i32 %10, 0, !dbg !22
  %218 = getelementptr float, ptr addrspace(3) @global_smem, i32 %11, !dbg !22
  br i1 %217, label %219, label %220, !dbg !22

219:                                              ; preds = %._crit_edge
  store float %216, ptr addrspace(3) %218, align 4, !dbg !22
  br label %220, !dbg !22

220:                                              ; preds = %219, %._crit_edge
  fence syncscope("workgroup") release, !dbg !22
  tail call void @llvm.amdgcn.s.barrier(), !dbg !22
  fence syncscope("workgroup") acquire, !dbg !22
  %221 = icmp samesign ult i32 %9, 4, !dbg !22
  %222 = getelementptr float, ptr addrspace(3) @global_smem, i32 %9, !dbg !22
  br i1 %221, label %223, label %225, !dbg !22

223:                                              ; preds = %220
  %224 = load float, ptr addrspace(3) %222, align 4, !dbg !22
  br label %225, !dbg !22

225:                                              ; preds = %223, %220
  %226 = phi float [ %224, %223 ], [ 0.000000e+00, %220 ], !dbg !28
  %227 = bitcast float %226 to i32, !dbg !22
  %228 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 %227, i32 %227, i32 78, i32 15, i32 15, i1 false), !dbg !22
  %229 = bitcast i32 %228 to float, !dbg !22
  %230 = tail call float @llvm.maxnum.f32(float %226, float %229), !dbg !27
  %231 = bitcast float %230 to i32, !dbg !22
  %232 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 %231, i32 %231, i32 177, i32 15, i32 15, i1 false), !dbg !22
  %233 = and i32 %8, 3, !dbg !22
  %234 = icmp eq i32 %233, 0, !dbg !22
  %235 = and i1 %221, %234, !dbg !22
  br i1 %235, label %236, label %239, !dbg !22

236:                                              ; preds = %225
  %237 = bitcast i32 %232 to float
  %238 = tail call float @llvm.maxnum.f32(float %230, float %237)
  store float %238, ptr addrspace(3) %222, align 4, !dbg !22
  br label %239, !dbg !22

239:                                              ; preds = %236, %225
  fence syncscope("workgroup") release, !dbg !22
  tail call void @llvm.amdgcn.s.barrier(), !dbg !22
  fence syncscope("workgroup") acquire, !dbg !22
  %240 = load float, ptr addrspace(3) @global_smem, align 16, !dbg !22
  %241 = fsub float %.pn15.lcssa, %240, !dbg !29
  %242 = fsub float %.pn13.lcssa, %240, !dbg !29
  %243 = fsub float %.pn11.lcssa, %240, !dbg !29
  %244 = fsub float %.pn9.lcssa, %240, !dbg !29
  %245 = fsub float %.pn7.lcssa, %240, !dbg !29
  %246 = fsub float %.pn5.lcssa, %240, !dbg !29
  %247 = fsub float %.pn3.lcssa, %240, !dbg !29
  %248 = fsub float %.pn1.lcssa, %240, !dbg !29
  %249 = fmul float %241, 0x3FF7154760000000, !dbg !30
  %250 = tail call float @llvm.exp2.f32(float %249), !dbg !30
  %251 = fmul float %242, 0x3FF7154760000000, !dbg !30
  %252 = tail call float @llvm.exp2.f32(float %251), !dbg !30
  %253 = fmul float %243, 0x3FF7154760000000, !dbg !30
  %254 = tail call float @llvm.exp2.f32(float %253), !dbg !30
  %255 = fmul float %244, 0x3FF7154760000000, !dbg !30
  %256 = tail call float @llvm.exp2.f32(float %255), !dbg !30
  %257 = fmul float %245, 0x3FF7154760000000, !dbg !30
  %258 = tail call float @llvm.exp2.f32(float %257), !dbg !30
  %259 = fmul float %246, 0x3FF7154760000000, !dbg !30
  %260 = tail call float @llvm.exp2.f32(float %259), !dbg !30
  %261 = fmul float %247, 0x3FF7154760000000, !dbg !30
  %262 = tail call float @llvm.exp2.f32(float %261), !dbg !30
  %263 = fmul float %248, 0x3FF7154760000000, !dbg !30
  %264 = tail call float @llvm.exp2.f32(float %263), !dbg !30
  tail call void @llvm.amdgcn.s.waitcnt(i32 49279), !dbg !32
  tail call void @llvm.amdgcn.s.barrier(), !dbg !32
  %265 = fadd float %250, %252, !dbg !34
  %266 = fadd float %254, %265, !dbg !34
  %267 = fadd float %256, %266, !dbg !34
  %268 = fadd float %258, %267, !dbg !34
  %269 = fadd float %260, %268, !dbg !34
  %270 = fadd float %262, %269, !dbg !34
  %271 = fadd float %264, %270, !dbg !34
  %272 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %271, i32 280, i32 15, i32 15, i1 true), !dbg !32
  %273 = fadd float %272, %271, !dbg !34
  %274 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %273, i32 276, i32 15, i32 15, i1 true), !dbg !32
  %275 = fadd float %274, %273, !dbg !34
  %276 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %275, i32 274, i32 15, i32 15, i1 true), !dbg !32
  %277 = fadd float %276, %275, !dbg !34
  %278 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %277, i32 273, i32 15, i32 15, i1 true), !dbg !32
  %279 = fadd float %278, %277, !dbg !34
  %280 = tail call float @llvm.amdgcn.update.dpp.f32(float %279, float %279, i32 322, i32 10, i32 15, i1 true), !dbg !32
  %281 = fadd float %280, %279, !dbg !34
  %282 = tail call float @llvm.amdgcn.update.dpp.f32(float poison, float %281, i32 323, i32 15, i32 15, i1 true), !dbg !32
  %283 = fadd float %282, %281, !dbg !34
  %284 = tail call float @llvm.amdgcn.readlane.f32(float %283, i32 63), !dbg !32
  br i1 %217, label %285, label %286, !dbg !32

285:                                              ; preds = %239
  store float %284, ptr addrspace(3) %218, align 4, !dbg !32
  br label %286, !dbg !32

286:                                              ; preds = %285, %239
  fence syncscope("workgroup") release, !dbg !32
  tail call void @llvm.amdgcn.s.barrier(), !dbg !32
  fence syncscope("workgroup") acquire, !dbg !32
  br i1 %221, label %287, label %289, !dbg !32

287:                                              ; preds = %286
  %288 = load float, ptr addrspace(3) %222, align 4, !dbg !32
  br label %289, !dbg !32

289:                                              ; preds = %287, %286
  %290 = phi float [ %288, %287 ], [ 0.000000e+00, %286 ], !dbg !35
  %291 = bitcast float %290 to i32, !dbg !32
  %292 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 %291, i32 %291, i32 78, i32 15, i32 15, i1 false), !dbg !32
  %293 = bitcast i32 %292 to float, !dbg !32
  %294 = fadd float %290, %293, !dbg !34
  %295 = bitcast float %294 to i32, !dbg !32
  %296 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 %295, i32 %295, i32 177, i32 15, i32 15, i1 false), !dbg !32
  br i1 %235, label %297, label %300, !dbg !32

297:                                              ; preds = %289
  %298 = bitcast i32 %296 to float
  %299 = fadd float %294, %298
  store float %299, ptr addrspace(3) %222, align 4, !dbg !32
  br label %300, !dbg !32

300:                                              ; preds = %297, %289
  %301 = add i32 %.lcssa, %14, !dbg !31
  %302 = add i32 %.lcssa, %13, !dbg !31
  %303 = sub i32 %2, %15, !dbg !18
  %304 = add i32 %303, %17, !dbg !18
  %.inv = icmp sgt i32 %17, -1, !dbg !18
  %305 = select i1 %.inv, i32 -1, i32 1, !dbg !18
  %306 = add i32 %304, %305, !dbg !18
  %307 = sdiv i32 %306, %17, !dbg !18
  %308 = icmp sgt i32 %307, 0, !dbg !18
  fence syncscope("workgroup") release, !dbg !32
  tail call void @llvm.amdgcn.s.barrier(), !dbg !32
  fence syncscope("workgroup") acquire, !dbg !32
  %309 = load float, ptr addrspace(3) @global_smem, align 16, !dbg !32
  %310 = fdiv float %250, %309, !dbg !36
  %311 = fdiv float %252, %309, !dbg !36
  %312 = fdiv float %254, %309, !dbg !36
  %313 = fdiv float %256, %309, !dbg !36
  %314 = fdiv float %258, %309, !dbg !36
  %315 = fdiv float %260, %309, !dbg !36
  %316 = fdiv float %262, %309, !dbg !36
  %317 = fdiv float %264, %309, !dbg !36
  %318 = and i1 %18, %308, !dbg !18
  %319 = and i1 %19, %308, !dbg !18
  %320 = tail call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %1, i16 0, i64 2147483646, i32 159744), !dbg !37
  %321 = insertelement <4 x float> poison, float %310, i64 0, !dbg !37
  %322 = insertelement <4 x float> %321, float %311, i64 1, !dbg !37
  %323 = insertelement <4 x float> %322, float %312, i64 2, !dbg !37
  %324 = insertelement <4 x float> %323, float %313, i64 3, !dbg !37
  %325 = shl i32 %302, 2, !dbg !37
  %326 = select i1 %318, i32 %325, i32 -2147483648, !dbg !37
  tail call void @llvm.amdgcn.raw.ptr.buffer.store.v4f32(<4 x float> %324, ptr addrspace(8) %320, i32 %326, i32 0, i32 0), !dbg !37
  %327 = insertelement <4 x float> poison, float %314, i64 0, !dbg !37
  %328 = insertelement <4 x float> %327, float %315, i64 1, !dbg !37
  %329 = insertelement <4 x float> %328, float %316, i64 2, !dbg !37
  %330 = insertelement <4 x float> %329, float %317, i64 3, !dbg !37
  %331 = shl i32 %301, 2, !dbg !37
  %332 = select i1 %319, i32 %331, i32 -2147483648, !dbg !37
  tail call void @llvm.amdgcn.raw.ptr.buffer.store.v4f32(<4 x float> %330, ptr addrspace(8) %320, i32 %332, i32 0, i32 0), !dbg !37
  ret void, !dbg !38
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #0

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #0

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) readnone, i16, i64, i32) #0

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare <4 x float> @llvm.amdgcn.raw.ptr.buffer.load.v4f32(ptr addrspace(8) readonly captures(none), i32, i32, i32 immarg) #2

; Function Attrs: mustprogress nocallback nofree nounwind willreturn
declare void @llvm.amdgcn.s.waitcnt(i32 immarg) #3

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn
declare void @llvm.amdgcn.s.barrier() #4

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.maxnum.f32(float, float) #0

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn memory(none)
declare float @llvm.amdgcn.update.dpp.f32(float, float, i32 immarg, i32 immarg, i32 immarg, i1 immarg) #5

; Function Attrs: convergent mustprogress nocallback nofree nounwind willreturn memory(none)
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32 immarg, i32 immarg, i32 immarg, i1 immarg) #5

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: write)
declare void @llvm.amdgcn.raw.ptr.buffer.store.v4f32(<4 x float>, ptr addrspace(8) writeonly captures(none), i32, i32, i32 immarg) #6

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr() #0

; Function Attrs: convergent nocallback nofree nounwind willreturn memory(none)
declare float @llvm.amdgcn.readlane.f32(float, i32) #7

attributes #0 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #1 = { nofree norecurse nounwind "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "amdgpu-waves-per-eu"="0, 0" "denormal-fp-math-f32"="ieee" "uniform-work-group-size"="true" }
attributes #2 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: read) }
attributes #3 = { mustprogress nocallback nofree nounwind willreturn }
attributes #4 = { convergent mustprogress nocallback nofree nounwind willreturn }
attributes #5 = { convergent mustprogress nocallback nofree nounwind willreturn memory(none) }
attributes #6 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: write) }
attributes #7 = { convergent nocallback nofree nounwind willreturn memory(none) }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, producer: "triton", isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "kernels.py", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{i32 8, !"PIC Level", i32 0}
!6 = !DISubprogram(name: "llvm.exp2.f32", linkageName: "llvm.exp2.f32", scope: !1, file: !1, line: 92, type: !7, scopeLine: 92, spFlags: DISPFlagOptimized)
!7 = !DISubroutineType(cc: DW_CC_normal, types: !8)
!8 = !{}
!9 = distinct !DISubprogram(name: "softmax", linkageName: "softmax", scope: !1, file: !1, line: 88, type: !7, scopeLine: 88, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!10 = !DILocation(line: 89, column: 21, scope: !9)
!11 = !DILocation(line: 90, column: 36, scope: !9)
!12 = !DILocation(line: 90, column: 62, scope: !9)
!13 = !{!14, !14, i64 0}
!14 = !{!"int", !15, i64 0}
!15 = !{!"omnipotent char", !16, i64 0}
!16 = !{!"Simple C/C++ TBAA"}
!17 = !DILocation(line: 91, column: 45, scope: !9)
!18 = !DILocation(line: 90, column: 66, scope: !9)
!19 = !DILocation(line: 91, column: 28, scope: !9)
!20 = !DILocation(line: 91, column: 33, scope: !9)
!21 = !DILocation(line: 91, column: 20, scope: !9)
!22 = !DILocation(line: 191, column: 40, scope: !23, inlinedAt: !25)
!23 = distinct !DILexicalBlockFile(scope: !9, file: !24, discriminator: 0)
!24 = !DIFile(filename: "standard.py", directory: "triton/language")
!25 = !DILocation(line: 92, column: 33, scope: !26)
!26 = distinct !DILexicalBlockFile(scope: !9, file: !1, discriminator: 0)
!27 = !DILocation(line: 170, column: 27, scope: !23, inlinedAt: !22)
!28 = !DILocation(line: 92, column: 33, scope: !9)
!29 = !DILocation(line: 92, column: 23, scope: !9)
!30 = !DILocation(line: 92, column: 19, scope: !9)
!31 = !DILocation(line: 93, column: 30, scope: !9)
!32 = !DILocation(line: 293, column: 36, scope: !23, inlinedAt: !33)
!33 = !DILocation(line: 93, column: 47, scope: !26)
!34 = !DILocation(line: 263, column: 15, scope: !23, inlinedAt: !32)
!35 = !DILocation(line: 93, column: 47, scope: !9)
!36 = !DILocation(line: 93, column: 37, scope: !9)
!37 = !DILocation(line: 93, column: 33, scope: !9)
!38 = !DILocation(line: 90, column: 4, scope: !9)
