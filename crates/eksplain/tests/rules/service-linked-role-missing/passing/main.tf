provider "aws" {
  region = "eu-west-1"

  assume_role {
    role_arn = "arn:aws:iam::111122223333:role/deploy"
  }
}

resource "aws_kms_key" "volumes" {
  policy = jsonencode({
    Statement = [{
      Effect   = "Allow"
      Action   = "kms:*"
      Resource = "*"
      Principal = {
        AWS = [
          "arn:aws:iam::111122223333:root",
          "arn:aws:iam::111122223333:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling",
        ]
      }
    }]
  })
}

resource "aws_iam_service_linked_role" "autoscaling" {
  aws_service_name = "autoscaling.amazonaws.com"
}
