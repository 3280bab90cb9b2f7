apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ippools.whereabouts.cni.cncf.io
spec:
  group: whereabouts.cni.cncf.io
  scope: Namespaced
  names: {kind: IPPool, plural: ippools, singular: ippool}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: The addresses of one range that pods hold.
          type: object
          properties:
            spec:
              type: object
              required: [allocations, range]
              properties:
                range: {type: string}
                allocations:
                  description: The holders, by their address's offset in the range.
                  type: object
                  additionalProperties:
                    type: object
                    required: [id, podref]
                    properties:
                      id: {type: string}
                      ifname: {type: string}
                      podref: {type: string}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: overlappingrangeipreservations.whereabouts.cni.cncf.io
spec:
  group: whereabouts.cni.cncf.io
  scope: Namespaced
  names:
    kind: OverlappingRangeIPReservation
    plural: overlappingrangeipreservations
    singular: overlappingrangeipreservation
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: One address that a pod holds, so that no other range hands it out.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [podref]
              properties:
                containerid: {type: string}
                ifname: {type: string}
                podref: {type: string}
