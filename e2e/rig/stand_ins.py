"""Answers the calls that moto lacks. Every reply is validated against botocore's model of its service."""

import json
import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

import botocore.session
from botocore.validate import validate_parameters

type Json = dict[str, Any]


@cache
def model(service: str) -> Any:
    return botocore.session.get_session().get_service_model(service)


def eks_operation(method: str, target: str) -> tuple[str, dict[str, str]]:
    """The operation that a REST request stands for, and the parameters in its path."""
    for name in model("eks").operation_names:
        http = model("eks").operation_model(name).http
        pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", http["requestUri"])
        if http["method"] == method and (match := re.fullmatch(pattern, urlsplit(target).path)):
            return name, {key: unquote(value) for key, value in match.groupdict().items()}
    raise LookupError(f"EKS has no operation {method} {target}")


def validated(service: str, operation: str, reply: Json) -> Json:
    validate_parameters(reply, model(service).operation_model(operation).output_shape)
    return reply


def ec2_xml(shape: Any, value: Any) -> str:
    if shape.type_name == "structure":
        children = [(shape.members[name], inner) for name, inner in value.items()]
    elif shape.type_name == "list":
        children = [(shape.member, inner) for inner in value]
    else:
        return json.dumps(value).strip('"')
    tagged = [(child.serialization["name"], ec2_xml(child, inner)) for child, inner in children]
    return "".join(f"<{tag}>{content}</{tag}>" for tag, content in tagged)


@dataclass
class StandIns:
    """The state of one cluster and its account, in the shapes of the API."""

    cluster: Json = field(default_factory=dict)
    access_entries: dict[str, Json] = field(default_factory=dict)
    access_policies: dict[str, list[str]] = field(default_factory=dict)
    associations: dict[str, Json] = field(default_factory=dict)
    addons: dict[str, Json] = field(default_factory=dict)
    # moto cannot share an encrypted image.
    images: list[Json] = field(default_factory=list)
    default_ebs_key: str = "alias/aws/ebs"

    def answer(self, action: str, path: dict[str, str]) -> bytes | None:
        service, operation = action.split(":")
        of_ec2: dict[str, Json] = {
            "ec2:GetEbsDefaultKmsKeyId": {"KmsKeyId": self.default_ebs_key},
            "ec2:DescribeImages": {"Images": self.images},
        }
        if action in of_ec2:
            shape = model(service).operation_model(operation).output_shape
            content = ec2_xml(shape, validated(service, operation, of_ec2[action]))
            return f"<{operation}Response>{content}</{operation}Response>".encode()
        of_eks = self._of_eks(operation, path) if service == "eks" else None
        return None if of_eks is None else json.dumps(validated(service, operation, of_eks)).encode()

    def complete_cluster(self, of_moto: bytes) -> bytes:
        """moto makes up an endpoint, and knows no authentication mode."""
        validated("eks", "DescribeCluster", {"cluster": self.cluster})
        return json.dumps({"cluster": json.loads(of_moto)["cluster"] | self.cluster}).encode()

    def _of_eks(self, operation: str, path: dict[str, str]) -> Json | None:
        match operation:
            case "ListAccessEntries":
                return {"accessEntries": list(self.access_entries)}
            case "DescribeAccessEntry":
                return {"accessEntry": self.access_entries[path["principalArn"]]}
            case "ListAssociatedAccessPolicies":
                arns = self.access_policies.get(path["principalArn"], [])
                return {"associatedAccessPolicies": [{"policyArn": arn} for arn in arns]}
            case "ListPodIdentityAssociations":
                return {
                    "associations": [
                        {"associationId": key, "namespace": each["namespace"], "serviceAccount": each["serviceAccount"]}
                        for key, each in self.associations.items()
                    ]
                }
            case "DescribePodIdentityAssociation":
                return {"association": self.associations[path["associationId"]]}
            case "ListAddons":
                return {"addons": list(self.addons)}
            case "DescribeAddon":
                return {"addon": self.addons[path["addonName"]]}
        return None
