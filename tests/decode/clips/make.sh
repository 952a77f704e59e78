#!/bin/sh
# How these clips were made, with FFmpeg 5. Frame n of the source has a white top left corner
# and is otherwise grey, at a level that rises with n.
set -e
run() { ffmpeg -v error -y "$@"; }
SOURCE="color=s=64x48:r=10:d=3,format=yuv420p,geq=lum='if(lt(X,16)*lt(Y,16),235,16+6*N)':cb=128:cr=128"
run -f lavfi -i "$SOURCE" -g 10 -movflags +faststart plain.mp4
run -i plain.mp4 -vf "select='lt(n,5)+not(mod(n,7))'" -fps_mode vfr variable_rate.mp4
run -i variable_rate.mp4 -c copy variable_rate.mkv
run -i plain.mp4 -c copy -metadata:s:v rotate=270 portrait.mov
run -i plain.mp4 -vf setsar=3/2 wide_pixels.mp4
run -ss 0.5 -i plain.mp4 -c copy trimmed.mp4
run -i plain.mp4 -f lavfi -i anullsrc=r=8000:cl=mono:d=6 -c:v copy -c:a flac longer_sound.mkv
run -i plain.mp4 -c:v libvpx -live 1 browser.webm
run -i plain.mp4 -c:v mpeg4 -bf 2 reordered.avi
run -f lavfi -i anullsrc=r=8000:cl=mono:d=0.2 -f lavfi -i color=s=16x16:d=0.04 -map 0 -map 1 \
    -c:v png -disposition:v attached_pic cover_art.mp4
