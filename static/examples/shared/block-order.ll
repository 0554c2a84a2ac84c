; title: Ordering blocks
; look: The failing paths share their ending and move out of the way, so that the usual path falls through.
; pass: block-placement, branch-prob, tail-merge, fall-through, unreachableblockelim
target triple = "hexagon"

define void @put(ptr %slot, i32 %value, ptr %log) {
entry:
  %missing = icmp eq ptr %slot, null
  br i1 %missing, label %no_slot, label %check

no_slot:
  call void @warn(i32 1)
  call void @flush()
  call void @close_log()
  call void @release_all()
  call void @abort()
  unreachable

check:
  %negative = icmp slt i32 %value, 0
  br i1 %negative, label %bad_value, label %store

bad_value:
  call void @warn(i32 2)
  call void @flush()
  call void @close_log()
  call void @release_all()
  call void @abort()
  unreachable

forgotten:
  br label %store

store:
  store i32 %value, ptr %slot
  ret void
}

declare void @warn(i32)
declare void @flush()
declare void @close_log()
declare void @release_all()
declare void @abort() noreturn
