provider "aws" {
  region = "eu-west-1"
}

resource "aws_iam_policy" "cleanup" {
  name = "cleanup"

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "ec2:TerminateInstances"
      Resource  = "*"
      Condition = { StringEquals = { "ec2:ResourceTag/aws:ResourceTag/team" = "platform" } }
    }]
  })
}
