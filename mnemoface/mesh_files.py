"""A textured mesh as the bytes of OBJ, PLY and GLB files."""

import hashlib
import re

import trimesh


def mesh_files(mesh: trimesh.Trimesh, kind: str, stem: str) -> dict[str, bytes]:
    """By name. An OBJ's material and texture come before it."""
    if kind == "glb":
        return {f"{stem}.glb": mesh.export(file_type="glb", include_normals=True)}
    if kind == "ply":  # Most programs read a PLY's colours, and few its texture.
        coloured = mesh.copy(include_cache=True)
        coloured.visual = mesh.visual.to_color()
        return {f"{stem}.ply": coloured.export(file_type="ply", vertex_normal=True)}
    image = mesh.visual.material.baseColorTexture
    # An OBJ cannot name a file with a space. The digest keeps it apart from other runs' files.
    digest = hashlib.sha256(image.tobytes()).hexdigest()[:8]
    name = f"{re.sub(r'[^A-Za-z0-9.-]', '_', stem)}.{digest}.texture"
    plain = mesh.copy(include_cache=True)
    plain.visual.material = trimesh.visual.material.SimpleMaterial(
        image, diffuse=(255, 255, 255), specular=(0, 0, 0), name=name
    )
    text, others = trimesh.exchange.obj.export_obj(
        plain, include_normals=True, return_texture=True, mtl_name=f"{name}.mtl", digits=5
    )
    return {**others, f"{stem}.obj": text.encode()}
