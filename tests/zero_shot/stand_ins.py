"""Networks that know things by their colour alone, so that all else can be tested with no download."""

import cv2
import numpy as np

from scout_gym.mapping.zero_shot import perception

CHANNELS = {"ottoman": 0, "gizmo": 1, "cushion": 2}


def masks(image):
    """(3, H, W): where each channel outshines the others."""
    channels = image.astype(int).transpose(2, 0, 1)
    return np.array([channels[n] > 2 * np.delete(channels, n, 0).max(axis=0) + 10 for n in range(3)])


def propose(image, patches, names):
    side_px = max(image.shape)
    shown = cv2.resize(patches.astype(np.uint8), (side_px, side_px))[: len(image), : image.shape[1]]
    boxes, scores = [np.zeros(4)], [np.zeros(len(names))]
    for channel, mask in enumerate(masks(image)):
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:]:
            if not shown[top : top + height, left : left + width].any():
                continue
            boxes.append(np.array([left, top, left + width, top + height]))
            scores.append([0.4 if CHANNELS.get(name) == channel else 0.001 for name in names])
    return np.array(boxes), np.array(scores)


def outline(image, box):
    left, top, right, bottom = box.round().astype(int)
    inside = np.zeros(image.shape[:2], bool)
    inside[top:bottom, left:right] = True
    return max(masks(image) & inside, key=np.sum)


def label(image, box, names):
    channel = (masks(image) & outline(image, box)).sum(axis=(1, 2)).argmax()
    return np.array([0.0 if CHANNELS.get(name) == channel else -12.0 for name in names])


def install(patch=setattr):
    for loader, network in {
        "load_proposer": propose,
        "load_segmenter": outline,
        "load_labeller": label,
    }.items():
        patch(perception, loader, lambda name, network=network: network)
