"""Runs in MediaPipe's own environment: pickled RGB arrays in, their meshes and its time out."""

import pickle
import sys
import time

import mediapipe
import numpy as np


def main() -> None:
    images = [
        np.frombuffer(data, np.uint8).reshape(shape)
        for shape, data in pickle.load(sys.stdin.buffer)
    ]
    with mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=True) as mesh:
        mesh.process(images[0])
        start = time.perf_counter()
        found = [mesh.process(image).multi_face_landmarks for image in images]
        seconds = time.perf_counter() - start
    points = [faces and [(p.x, p.y) for p in faces[0].landmark] for faces in found]
    pickle.dump((points, seconds), sys.stdout.buffer)


if __name__ == "__main__":
    main()
