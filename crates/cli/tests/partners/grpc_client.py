"""Calls `smaccel serve --dev`, with stubs that were generated from smaccel.proto."""

import sys

import grpc
import smaccel_pb2 as pb
import smaccel_pb2_grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

SERVICE = "smaccel.v1.Crypto"

channel = grpc.insecure_channel(sys.argv[1], options=[("grpc.enable_http_proxy", 0)])
crypto = smaccel_pb2_grpc.CryptoStub(channel)

health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=SERVICE))
assert health.status == health_pb2.HealthCheckResponse.SERVING
assert SERVICE in ProtoReflectionDescriptorDatabase(channel).get_services()

signed = crypto.Call(
    pb.Request(operation=pb.OPERATION_SM9_SIGN, key="sm9-sign", items=[pb.Item(data=b"42 kWh")])
)
items = [
    pb.Item(identity=b"server", data=data, signature=signed.answers[0].data)
    for data in (b"42 kWh", b"24 kWh")
]
requests = [
    pb.Request(id=n, operation=pb.OPERATION_SM9_VERIFY, key="sm9-sign", items=items) for n in range(10)
]
verdicts = {
    response.id: [answer.status for answer in response.answers] for response in crypto.Stream(iter(requests))
}
assert verdicts == {n: [pb.STATUS_OK, pb.STATUS_FAILED_CHECK] for n in range(10)}

block = bytes.fromhex("0123456789abcdeffedcba9876543210")
request = pb.Request(
    operation=pb.OPERATION_SM4_ENCRYPT, mode=pb.MODE_ECB, items=[pb.Item(key=block, data=block)]
)
assert crypto.Call(request).answers[0].data.hex() == "681edf34d206965e86b3e94f536e4246"

denied = crypto.Call.future(pb.Request(operation=pb.OPERATION_SM9_SIGN, key="absent"))
assert denied.code() == grpc.StatusCode.PERMISSION_DENIED
