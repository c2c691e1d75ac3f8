"""The parts of glTF 2.0 that decide shape and colour. Fields have the specification's names."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from scout_gym.scenes.validation import Number, Quadruple, Record, Triple

Index = Annotated[int, Field(ge=0, lt=2**53)]
ComponentType = Literal[5120, 5121, 5122, 5123, 5125, 5126]


class Buffer(Record):
    uri: str | None = None


class Meshopt(Record):
    buffer: Index
    byteOffset: Index = 0
    byteLength: Index
    byteStride: Index
    count: Index
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class BufferViewExtensions(Record):
    EXT_meshopt_compression: Meshopt | None = None
    KHR_meshopt_compression: Meshopt | None = None


class BufferView(Record):
    buffer: Index
    byteOffset: Index = 0
    byteLength: Index
    byteStride: Index | None = None
    extensions: BufferViewExtensions = BufferViewExtensions()


class SparseValues(Record):
    bufferView: Index
    byteOffset: Index = 0


class SparseIndices(SparseValues):
    componentType: Literal[5121, 5123, 5125]


class Sparse(Record):
    count: Index
    indices: SparseIndices
    values: SparseValues


class Accessor(Record):
    bufferView: Index | None = None
    byteOffset: Index = 0
    componentType: ComponentType
    normalized: bool = False
    count: Index
    type: str
    sparse: Sparse | None = None


class Image(Record):
    uri: str | None = None
    bufferView: Index | None = None


class Sampler(Record):
    wrapS: int = 10497
    wrapT: int = 10497


class Source(Record):
    source: Index | None = None


class TextureExtensions(Record):
    EXT_texture_webp: Source = Source()
    EXT_texture_avif: Source = Source()
    MSFT_texture_dds: Source = Source()
    KHR_texture_basisu: Source = Source()
    GOOGLE_texture_basis: Source = Source()


class GltfTexture(Source):
    sampler: Index | None = None
    extensions: TextureExtensions = TextureExtensions()


class TextureTransform(Record):
    offset: tuple[Number, Number] = (0, 0)
    rotation: Number = 0
    scale: tuple[Number, Number] = (1, 1)
    texCoord: Index | None = None


class TextureUseExtensions(Record):
    KHR_texture_transform: TextureTransform | None = None


class TextureUse(Record):
    index: Index
    texCoord: Index = 0
    extensions: TextureUseExtensions = TextureUseExtensions()


class MetallicRoughness(Record):
    baseColorFactor: Quadruple = (1, 1, 1, 1)
    baseColorTexture: TextureUse | None = None


class SpecularGlossiness(Record):
    diffuseFactor: Quadruple = (1, 1, 1, 1)
    diffuseTexture: TextureUse | None = None
    specularFactor: Triple = (1, 1, 1)
    specularGlossinessTexture: TextureUse | None = None


class Sheen(Record):
    sheenColorFactor: Triple = (0, 0, 0)
    sheenColorTexture: TextureUse | None = None


class Transmission(Record):
    transmissionFactor: Number = 0


class EmissiveStrength(Record):
    emissiveStrength: Number = 1


class MaterialExtensions(Record):
    KHR_materials_unlit: Record | None = None
    KHR_materials_pbrSpecularGlossiness: SpecularGlossiness | None = None
    KHR_materials_sheen: Sheen = Sheen()
    KHR_materials_transmission: Transmission = Transmission()
    KHR_materials_emissive_strength: EmissiveStrength = EmissiveStrength()


class GltfMaterial(Record):
    name: str | None = None
    pbrMetallicRoughness: MetallicRoughness = MetallicRoughness()
    emissiveFactor: Triple = (0, 0, 0)
    emissiveTexture: TextureUse | None = None
    alphaMode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alphaCutoff: Number = 0.5
    doubleSided: bool = False
    extensions: MaterialExtensions = MaterialExtensions()
    extras: Any = None


class Draco(Record):
    bufferView: Index
    attributes: dict[str, Index]


class PrimitiveExtensions(Record):
    KHR_draco_mesh_compression: Draco | None = None


class Primitive(Record):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: list[dict[str, Index]] = Field(default_factory=list)
    extensions: PrimitiveExtensions = PrimitiveExtensions()


class GltfMesh(Record):
    name: Annotated[str | None, BeforeValidator(lambda name: name if isinstance(name, str) else None)] = None
    primitives: list[Primitive] = Field(default_factory=list)
    weights: tuple[Number, ...] = ()


class Instancing(Record):
    attributes: dict[str, Index] = Field(min_length=1)


class NodeVisibility(Record):
    visible: bool = True


class NodeExtensions(Record):
    EXT_mesh_gpu_instancing: Instancing | None = None
    KHR_node_visibility: NodeVisibility = NodeVisibility()


class Node(Record):
    name: str | None = None
    children: tuple[Index, ...] = ()
    mesh: Index | None = None
    skin: Index | None = None
    weights: tuple[Number, ...] = ()
    matrix: Annotated[tuple[Number, ...], Field(min_length=16, max_length=16)] | None = None
    translation: Triple = (0, 0, 0)
    rotation: Quadruple = (0, 0, 0, 1)
    scale: Triple = (1, 1, 1)
    extensions: NodeExtensions = NodeExtensions()
    extras: Any = None


class Skin(Record):
    joints: tuple[Index, ...] = Field(min_length=1)
    inverseBindMatrices: Index | None = None


class GltfScene(Record):
    nodes: tuple[Index, ...] = ()
    extras: Any = None


class Gltf(Record):
    extensionsRequired: tuple[str, ...] = ()
    scene: Index = 0
    scenes: tuple[GltfScene, ...] = ()
    nodes: tuple[Node, ...] = ()
    skins: tuple[Skin, ...] = ()
    meshes: tuple[GltfMesh, ...] = ()
    materials: tuple[GltfMaterial, ...] = ()
    textures: tuple[GltfTexture, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    images: tuple[Image, ...] = ()
    accessors: tuple[Accessor, ...] = ()
    bufferViews: tuple[BufferView, ...] = ()
    buffers: tuple[Buffer, ...] = ()
